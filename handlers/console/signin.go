package console

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pawl/domain"
	"pawl/handlers"
)

// cookie is named for the port, so that two servers on one machine keep theirs apart.
func cookie(r *http.Request, value string, lasts time.Duration) *http.Cookie {
	address := url.URL{Host: r.Host}
	// Not every browser counts plain HTTP on this machine as secure, though nobody else can listen to it.
	local := r.TLS == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback())
	return &http.Cookie{Name: "pawl" + address.Port(), Value: value, Path: "/", MaxAge: int(lasts.Seconds()), HttpOnly: true, Secure: !local, SameSite: http.SameSiteLaxMode} //nolint:gosec // see above
}

func (c *Console) secret(r *http.Request) (string, error) {
	held, err := r.Cookie(cookie(r, "", 0).Name)
	if err != nil {
		return "", handlers.ErrSignedOut
	}
	return c.service.SecretOf(r.Context(), held.Value)
}

type signInForm struct {
	Next, Trouble string
}

var signInTemplate = parse("sign_in")

func (c *Console) showSignIn(w http.ResponseWriter, r *http.Request) {
	form := signInForm{Next: r.URL.Query().Get("next")}
	if id := r.URL.Query().Get("ticket"); id != "" {
		if secret, valid := c.service.Redeem(id); valid {
			c.admit(w, r, secret, form)
			return
		}
		form.Trouble = "That link has been used, or is too old. Get another with pawl console, or sign in with a key."
	}
	c.render(w, http.StatusOK, signInTemplate, "sign_in", form)
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
	c.admit(w, r, strings.TrimSpace(r.PostFormValue("key")), signInForm{Next: r.PostFormValue("next")})
}

func (c *Console) admit(w http.ResponseWriter, r *http.Request, secret string, form signInForm) {
	pass, err := c.service.SignIn(r.Context(), secret)
	if err != nil {
		if form.Trouble = explain(err); domain.IsKind(err, domain.Forbidden) {
			form.Trouble = "This key can only serve playbooks or events. Sign in with one that can read."
		}
		c.render(w, http.StatusUnauthorized, signInTemplate, "sign_in", form)
		return
	}
	http.SetCookie(w, cookie(r, pass, handlers.SignInLasts))
	// Only the path and query are kept, so that a link cannot send someone on to another site.
	next, malformed := url.Parse(form.Next)
	if malformed != nil {
		next = new(url.URL)
	}
	http.Redirect(w, r, "/"+strings.TrimLeft(next.RequestURI(), `/\`), http.StatusSeeOther)
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, cookie(r, "", -time.Second))
	http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
}
