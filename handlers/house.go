package handlers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/domain/playbook"
	"pawl/projections"
)

// house is the house playbook of a name, which every workspace runs.
func (tx *Tx) house(name string) instance[playbook.State] {
	return open(tx, playbook.Machine, installation.Workspace, name)
}

// houseText is the live instructions of the house playbook that the workspace's playbook adds to, or "" if it is its own.
func (tx *Tx) houseText(name string) string {
	if live, none := tx.playbook(name).state().Serving(playbook.Production); none == nil && live.Content.ExtendsHouse {
		return tx.composed(name, playbook.Content{ExtendsHouse: true}).Instructions
	}
	return ""
}

// composed is content as it would be served now: an addition follows the live house playbook, and all else is as it stands.
func (tx *Tx) composed(name string, content playbook.Content) playbook.Content {
	return tx.composedOn(name, tx.houseVersion(name, content), content)
}

// composedOn is composed on one version of the house playbook.
func (tx *Tx) composedOn(name string, houseVersion int, content playbook.Content) playbook.Content {
	if content.ExtendsHouse {
		if v, none := tx.house(name).state().Version(houseVersion); none == nil {
			return playbook.Compose(v.Content, content)
		}
	}
	return content
}

// houseVersion is the live version of the house playbook, or 0 if none of the contents extends it.
func (tx *Tx) houseVersion(name string, contents ...playbook.Content) int {
	if slices.ContainsFunc(contents, func(c playbook.Content) bool { return c.ExtendsHouse }) {
		return tx.house(name).state().Live()
	}
	return 0
}

// fitsHouse holds a playbook to the rules for house playbooks and additions.
func (tx *Tx) fitsHouse(name string, s *playbook.State) error {
	if tx.Caller.Workspace == installation.Workspace {
		return s.CheckAsHouse()
	}
	return s.CheckAgainstHouse(tx.house(name).state().Exists())
}

// emptyAddition is the prologue of a workspace's playbook, if there is a house
// playbook of its name. So a push to the house writes nothing to any workspace.
func emptyAddition(book instance[playbook.State], moment projections.Moment) *prologue[playbook.State] {
	snapshot := book.tx.house(book.stream.ID).at(moment)
	house := snapshot.State.(*playbook.State)
	if house.Live() == 0 {
		return nil
	}
	// It is the same in every workspace, so they all share one state and its served bytes.
	shared, _ := projections.Memo(snapshot, "addition", 0, func() (*prologue[playbook.State], error) {
		return newPrologue(playbook.Machine, playbook.EmptyAddition(), house.Versions[0].Created.Now), nil
	})
	return shared
}

// playbooks lists, by name, the workspace's playbooks and the house's: those among some names, or all if that is nil.
func (tx *Tx) playbooks(after string, among []string, limit int) ([]projections.PlaybookSummary, error) {
	all, err := tx.service.Decisions.Playbooks(tx.ctx, tx.Caller.Workspace, after, among, limit)
	if err != nil || tx.Caller.Workspace == installation.Workspace {
		return all, err
	}
	housed, err := tx.service.Decisions.Playbooks(tx.ctx, installation.Workspace, after, among, limit)
	for _, house := range housed {
		i, written := slices.BinarySearchFunc(all, house.Name, func(p projections.PlaybookSummary, name string) int { return cmp.Compare(p.Name, name) })
		if !written {
			all = slices.Insert(all, i, projections.PlaybookSummary{Name: house.Name, Version: 1, ExtendsHouse: true})
		}
		if all[i].ExtendsHouse {
			all[i].Description = house.Description
		}
	}
	return all[:min(len(all), limit)], err // beyond the limit, either list may have been cut short
}

// The operations on house playbooks.
var (
	PushHouseFile      = inHouse(PushFile, "push_house_file", "Push a house playbook, which every workspace then runs with its own addition").then(warnOfClashes)
	PullHouseFile      = inHouse(PullFile, "pull_house_file", "Read a house playbook as a file")
	GetHousePlaybook   = inHouse(GetPlaybook, "get_house_playbook", "Read a house playbook's history")
	ListHousePlaybooks = inHouse(ListPlaybooks, "list_house_playbooks", "List the house playbooks by name")
	RollBackHouse      = inHouse(RollBack, "roll_back_house", "Put back a house playbook's earlier version, in every workspace at once")
)

// inHouse defines an operation's twin, which an installation admin runs on the house playbooks.
func inHouse[In, Out any](op *Operation[In, Out], name, summary string) *Operation[In, Out] {
	spec := op.Spec
	spec.Name, spec.Summary, spec.Needs, spec.Filters = name, summary, access.Install, false
	spec.Route = strings.Replace(spec.Route, "/v1/", "/v1/house/", 1)
	return define(spec, func(tx *Tx, in *In) (Out, error) {
		tx.Caller.Workspace = installation.Workspace
		return op.Run(tx, in)
	})
}

// warnOfClashes says which workspaces will not run a house playbook, since they have their own of that name.
func warnOfClashes(tx *Tx, in *FileUpload, result Published) (Published, error) {
	workspaces, err := tx.service.Decisions.WithOwnPlaybook(tx.ctx, in.Name)
	if len(workspaces) > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s will go on serving a playbook of its own under this name: %s",
			domain.Count(len(workspaces), "workspace"), strings.Join(workspaces, ", ")))
	}
	return result, err
}
