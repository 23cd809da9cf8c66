package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/handlers"
)

func (s *session) members() *cobra.Command {
	return group("members", "Add, change, list and remove members", s.membersPut(), s.membersList(), s.membersRemove())
}

func (s *session) membersPut() *cobra.Command {
	var in handlers.MemberRights
	var grants []string
	const example = "  pawl members put ada --role editor\n  pawl members put bo --role guest --grant playbook/support=runs:view,workspace:edit"
	c := s.command("put NAME", "Add a member, or replace their role and all their grants", example, cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		for _, text := range grants {
			grant, err := parseGrant(text)
			if in.Body.Grants = append(in.Body.Grants, grant); err != nil {
				return err
			}
		}
		member, err := call(s, handlers.PutMember, in)
		return show(s, member, err, func(m access.Member) {
			s.say("%s has the role %s, and %s.", m.Name, m.Role, domain.Count(len(m.Grants), "grant"))
		})
	})
	c.Flags().StringVar((*string)(&in.Body.Role), "role", "", "admin, editor, viewer, runtime, or guest for only the grants")
	c.Flags().StringArrayVar(&grants, "grant", nil, "KIND/NAME=PERMISSION,... on a playbook, dataset, skill or context_file; may be repeated")
	return c
}

func parseGrant(text string) (grant access.Grant, err error) {
	equals := strings.LastIndex(text, "=") // a name may hold one too
	if equals < 0 {
		return grant, domain.BadField("--grant", "must be KIND/NAME=PERMISSION, such as playbook/support=runs:view")
	}
	grant.Resource = access.Resource(text[:equals])
	for permission := range strings.SplitSeq(text[equals+1:], ",") {
		grant.Permissions = append(grant.Permissions, access.Permission(strings.TrimSpace(permission)))
	}
	return grant, nil
}

// formatGrant is the inverse of parseGrant.
func formatGrant(grant access.Grant) string {
	var permissions []string
	for _, permission := range grant.Permissions {
		permissions = append(permissions, string(permission))
	}
	return string(grant.Resource) + "=" + strings.Join(permissions, ",")
}

func (s *session) membersList() *cobra.Command {
	return s.command("list", "List the members", "  pawl members list", cobra.NoArgs, func([]string) error {
		page, err := every(s, handlers.ListMembers)
		return show(s, page, err, func(page handlers.Page[access.Member]) {
			rows := [][]any{{"NAME", "ROLE", "GRANTS"}}
			for _, member := range page.Items {
				var grants []string
				for _, grant := range member.Grants {
					grants = append(grants, formatGrant(grant))
				}
				rows = append(rows, []any{member.Name, member.Role, cmp.Or(strings.Join(grants, " "), "none")})
			}
			s.table(rows)
		})
	})
}

func (s *session) membersRemove() *cobra.Command {
	return s.command("remove NAME", "Remove a member, and revoke their keys", "  pawl members remove ada", cobra.ExactArgs(1), func(args []string) error {
		result, err := call(s, handlers.RemoveMember, handlers.MemberRef{Name: args[0]})
		return show(s, result, err, func(handlers.Nothing) { s.say("The member is removed, and their keys are revoked.") })
	})
}
