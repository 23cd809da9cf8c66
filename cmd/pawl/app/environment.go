package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/domain/model"
	"pawl/handlers"
)

// defaultModel reads the default profile from the environment, or returns nil if that names no model.
func defaultModel(getenv func(string) string) (*model.Profile, error) {
	profile := &model.Profile{
		Name: model.Default, Model: getenv("PAWL_MODEL"), KeyVariable: "OPENAI_API_KEY",
		BaseURL: cmp.Or(getenv("OPENAI_BASE_URL"), model.OpenAI),
	}
	if profile.Model == "" {
		return nil, nil
	}
	if text := getenv("PAWL_MODEL_PRICE"); text != "" {
		price, err := model.ParsePrice(text)
		if err != nil {
			return nil, fmt.Errorf("PAWL_MODEL_PRICE: %w", err)
		}
		profile.Price = &price
	}
	var err error
	if profile.Concurrency, err = strconv.Atoi(cmp.Or(getenv("PAWL_MODEL_CONCURRENCY"), "0")); err != nil || profile.Concurrency < 0 || profile.Concurrency > 1000 {
		return nil, domain.BadField("PAWL_MODEL_CONCURRENCY", "must be from 1 to 1000")
	}
	if profile.Context, err = strconv.Atoi(cmp.Or(getenv("PAWL_MODEL_CONTEXT"), "0")); err != nil || profile.Window() < 2000 || profile.Window() > 10_000_000 {
		return nil, domain.BadField("PAWL_MODEL_CONTEXT", "must be a number of tokens, from 2000 to 10000000")
	}
	if err := profile.Validate(); err != nil {
		return nil, fmt.Errorf("OPENAI_BASE_URL: %w", err)
	}
	return profile, nil
}

// admit makes sure that the operator has an admin key: the one in the environment, or on the first start a new one.
func (s *Server) admit(ctx context.Context, config Config) error {
	pawl := handlers.AsPawl(installation.DefaultWorkspace)
	if s.AdminKey = strings.TrimSpace(config.Getenv("PAWL_ADMIN_KEY")); s.AdminKey != "" {
		if holder, known := s.Service.Decisions.Holder(s.AdminKey); known && !holder.Has(access.Install) {
			return domain.Invalid.Errorf("key_in_use", "PAWL_ADMIN_KEY is already a key with fewer rights: choose a new secret")
		}
		_, err := handlers.IssueFirstKey.Do(ctx, s.Service, pawl, &handlers.FirstKey{Secret: s.AdminKey})
		return err
	}

	path := filepath.Join(config.Data, "admin.key")
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	first := handlers.FirstKey{Secret: cmp.Or(strings.TrimSpace(string(saved)), handlers.NewSecret()), IfNeeded: true}
	pawl.DryRun = true
	if s.FirstRun, err = handlers.IssueFirstKey.Do(ctx, s.Service, pawl, &first); err == nil && s.FirstRun {
		// It is saved before it is issued, so that a crash in between locks nobody out.
		if err = saveKey(path, first.Secret); err == nil {
			pawl.DryRun = false
			s.FirstRun, err = handlers.IssueFirstKey.Do(ctx, s.Service, pawl, &first)
		}
	}
	if _, known := s.Service.Decisions.Holder(first.Secret); known {
		s.AdminKey = first.Secret
	}
	return err
}

func saveKey(path, secret string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(secret + "\n")
	return errors.Join(err, file.Sync(), file.Close())
}
