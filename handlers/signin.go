package handlers

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/eventstore"
)

// SignInLasts is how long a browser stays signed in.
const SignInLasts = 12 * time.Hour

// pass is what a browser holds in place of a key. Cookies reach every port of a host, so it must not be the key itself.
type pass struct {
	Secret string
	Until  time.Time
}

func (s *Service) passKey(ctx context.Context) (*eventstore.Key, error) {
	return s.Store.Keys.Key(ctx, installation.DefaultWorkspace, "sign-in")
}

// SignIn exchanges a key's secret for a pass that any of the installation's processes will honour for a while.
func (s *Service) SignIn(ctx context.Context, secret string) (string, error) {
	call, err := s.Authenticate(secret)
	if err == nil {
		err = call.Caller.RequireSomewhere(access.Read)
	}
	if err != nil {
		return "", err
	}
	key, err := s.passKey(ctx)
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(SealValue(key, pass{secret, s.Now().Add(SignInLasts)}).Data), nil
}

// ErrSignedOut refuses a pass that is missing, altered or out of date.
var ErrSignedOut = domain.Unauthenticated.Errorf("signed_out", "sign in again")

// SecretOf returns the secret that a pass stands for. Whether its key still works is for Authenticate to say.
func (s *Service) SecretOf(ctx context.Context, token string) (string, error) {
	sealed, malformed := base64.RawURLEncoding.DecodeString(token)
	if malformed != nil || token == "" {
		return "", ErrSignedOut
	}
	key, err := s.passKey(ctx)
	if err != nil {
		return "", err
	}
	var p pass
	if text, altered := key.Open(sealed); altered != nil || json.Unmarshal(text, &p) != nil || !s.Now().Before(p.Until) {
		return "", ErrSignedOut
	}
	return p.Secret, nil
}

// linkLasts is how long a one-time sign-in link can wait to be used.
const linkLasts = time.Hour

// SignInLink returns the path of a link that signs a key's holder in to this process's console, once.
func (s *Service) SignInLink(secret string) string {
	id := rand.Text()
	s.tickets.Store(id, secret)
	time.AfterFunc(linkLasts, func() { s.tickets.Delete(id) })
	return "/sign-in?ticket=" + id
}

// Redeem uses up a link's ticket, and returns the secret that it stood for.
func (s *Service) Redeem(ticket string) (secret string, valid bool) {
	held, _ := s.tickets.LoadAndDelete(ticket)
	secret, valid = held.(string)
	return secret, valid
}

// Link is an address in the console.
type Link struct {
	Path string `json:"path"`
}

// IssueLink gives a caller with a key, such as the CLI, a way in for their browser.
var IssueLink = define(Spec{
	Name: "issue_sign_in_link", Route: "POST /v1/sign-in-links", Needs: access.Read, Filters: true, Reads: true,
	Summary: "Get a link that signs a browser in to this process's console with your key: once, within an hour",
}, func(tx *Tx, _ *Nothing) (Link, error) { return Link{tx.service.SignInLink(tx.secret)}, nil })
