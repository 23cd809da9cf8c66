package handlers

import "pawl/domain/access"

// MemberRef addresses a member.
type MemberRef struct {
	Name string `path:"name" doc:"The member"`
}

// MemberRights is a member's role and grants.
type MemberRights struct {
	MemberRef
	Body access.Rights
}

// PutMember adds a member, or replaces their rights.
var PutMember = define(Spec{
	Name: "put_member", Route: "PUT /v1/members/{name}", Needs: access.Manage,
	Summary: "Add a member, or replace their role and grants. Their keys and open event streams follow at once",
}, func(tx *Tx, in *MemberRights) (access.Member, error) {
	member := access.Member{Name: in.Name, Rights: in.Body}
	return member, tx.keys(tx.Caller.Workspace).do(access.PutMember(member))
})

// ListMembers lists members.
var ListMembers = define(Spec{
	Name: "list_members", Route: "GET /v1/members", Needs: access.Manage,
	Summary: "List this workspace's members by name, with their roles and grants",
}, func(tx *Tx, in *Paging) (Page[access.Member], error) {
	var later []access.Member
	members := tx.keys(tx.Caller.Workspace).state().Members
	for _, name := range sortedKeys(members) {
		if name > in.After {
			later = append(later, members[name])
		}
	}
	return pageOf(later, *in, func(last access.Member) string { return last.Name }), nil
})

// RemoveMember removes a member.
var RemoveMember = define(Spec{
	Name: "remove_member", Route: "DELETE /v1/members/{name}", Needs: access.Manage, Status: 204,
	Summary: "Remove a member, revoke their keys, and end their open event streams",
}, func(tx *Tx, in *MemberRef) (Nothing, error) {
	return Nothing{}, tx.keys(tx.Caller.Workspace).do(access.RemoveMember{Name: in.Name})
})
