package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/domain/access"
	"pawl/handlers"
)

func (s *session) keys() *cobra.Command {
	return group("keys", "Create, list and revoke keys", s.keysCreate(), s.keysList(), s.keysRevoke())
}

func (s *session) keysCreate() *cobra.Command {
	var in handlers.With[access.Terms]
	var days uint16
	c := s.command("create NAME", "Create a key, and print its secret this once", "  pawl keys create shop-bot --role runtime --playbook support\n  pawl keys create laptop --member ada", cobra.ExactArgs(1), func(args []string) error {
		if in.Body.Name = args[0]; days > 0 {
			in.Body.ExpiresAt = time.Now().UTC().AddDate(0, 0, int(days)).Truncate(time.Second)
		}
		if in.Body.Member == "" {
			in.Body.Role = cmp.Or(in.Body.Role, access.Runtime)
		}
		key, err := call(s, handlers.IssueKey, in)
		return show(s, key, err, func(key handlers.IssuedKey) {
			s.note("Created the %s key %s. Its secret cannot be shown again:", cmp.Or(string(key.Role), "member's"), key.ID)
			s.say("%s", key.Key)
		})
	})
	c.Flags().StringVar((*string)(&in.Body.Role), "role", "", "admin, editor, viewer, runtime or subscriber; by default runtime, or whatever its member may do")
	c.Flags().StringVar(&in.Body.Member, "member", "", "the member whose rights it has, within its own role and playbooks")
	c.Flags().StringArrayVar(&in.Body.Playbooks, "playbook", nil, "limit it to this playbook; may be repeated")
	c.Flags().Uint16Var(&days, "days", 0, "let it expire after this many days")
	return c
}

func (s *session) keysList() *cobra.Command {
	return s.command("list", "List the keys", "  pawl keys list", cobra.NoArgs, func([]string) error {
		page, err := every(s, handlers.ListKeys)
		return show(s, page, err, func(page handlers.Page[access.Key]) {
			rows := [][]any{{"ID", "NAME", "ROLE", "PLAYBOOKS", "ENDS"}}
			for _, key := range page.Items {
				ends := "never"
				if key.Revoked {
					ends = "revoked"
				} else if !key.ExpiresAt.IsZero() {
					ends = moment(key.ExpiresAt)
				}
				rows = append(rows, []any{key.ID, key.Name, keyRole(key), cmp.Or(strings.Join(key.Playbooks, ", "), "all"), ends})
			}
			s.table(rows)
		})
	})
}

func keyRole(key access.Key) string {
	if key.Member == "" {
		return string(key.Role)
	}
	return strings.TrimSpace(string(key.Role) + " as " + key.Member)
}

func (s *session) keysRevoke() *cobra.Command {
	return s.command("revoke ID", "Revoke a key", "  pawl keys revoke 01990c3e-5b1a-7c55-9d0e-3f6f1b2a4c7d", cobra.ExactArgs(1), func(args []string) error {
		result, err := call(s, handlers.RevokeKey, handlers.KeyRef{ID: args[0]})
		return show(s, result, err, func(handlers.Nothing) { s.say("The key is revoked.") })
	})
}
