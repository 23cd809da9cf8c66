package playbook

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pawl/domain"
)

// A house playbook is an ordinary one that belongs to the installation. In each
// workspace, the playbook of the same name holds that workspace's addition to it.

// EmptyAddition is the history that a workspace's addition starts with: a live version 1 that adds nothing.
func EmptyAddition() []domain.Event[State] {
	return []event{
		VersionPublished{Text{Number: 1, Origin: FromHouse, Rationale: "The house playbook, with nothing added.", Content: Content{ExtendsHouse: true}}},
		VersionWentLive{Version: 1, Outcome: "Live: every workspace runs the house playbook."},
		EnvironmentChanged{Name: Production, Version: 1, Following: true},
	}
}

// Compose is what an agent runs: the house's content, with a workspace's addition after its instructions.
func Compose(house, addition Content) Content {
	if strings.TrimSpace(addition.Instructions) != "" {
		house.Instructions = strings.TrimRight(house.Instructions, "\r\n") + "\n\n" + addition.Instructions
	}
	if len(addition.Vars) > 0 {
		vars := map[string]string{}
		maps.Copy(vars, house.Vars)
		maps.Copy(vars, addition.Vars)
		house.Vars = vars
	}
	house.Skills, house.ContextFiles, house.Knowledge = addition.Skills, addition.ContextFiles, addition.Knowledge
	return house
}

// CheckAsHouse refuses a house playbook that holds what each workspace must decide for itself.
func (s *State) CheckAsHouse() error {
	switch c := s.Draft.Content; {
	case c.ExtendsHouse:
		return domain.BadField("extends_house", "is for a workspace's addition, not for the house playbook itself")
	case len(slices.Concat(c.Skills, c.ContextFiles, c.Knowledge)) > 0:
		return domain.Invalid.Errorf("house_binds", "a house playbook cannot bind skills, context files or knowledge: each workspace binds its own in its addition")
	case !s.Settings.Equal(Settings{}):
		return domain.Invalid.Errorf("house_settings", "a house playbook cannot have settings, such as autopilot or never_say: each workspace sets its own")
	}
	return nil
}

// CheckAgainstHouse refuses a draft or a newest version that does not fit
// whether there is a house playbook of this name. A playbook that was the
// workspace's own before the house had one may stay its own.
func (s *State) CheckAgainstHouse(housed bool) error {
	if len(s.Versions) == 0 {
		return fitsHouse(s.Draft.Content, housed, false)
	}
	bound := s.version(1).Origin == FromHouse
	return cmp.Or(fitsHouse(s.Draft.Content, housed, bound), fitsHouse(s.version(len(s.Versions)).Content, housed, bound))
}

func fitsHouse(c Content, housed, bound bool) error {
	addable := Content{ExtendsHouse: true, Instructions: c.Instructions, Vars: c.Vars, Skills: c.Skills, ContextFiles: c.ContextFiles, Knowledge: c.Knowledge}
	switch {
	case !c.ExtendsHouse && bound:
		return domain.Conflict.Errorf("house_playbook", "this is a house playbook: say extends_house: true to add to its instructions, or choose another name").OnField("extends_house")
	case c.ExtendsHouse && !housed:
		return domain.NotFound.Errorf("house_playbook_not_found", "there is no house playbook of this name to extend").OnField("extends_house")
	case c.ExtendsHouse && !c.Equal(addable):
		return domain.Invalid.Errorf("house_decides", "an addition holds only instructions, vars, skills, context files and knowledge: the house playbook decides the rest")
	}
	return nil
}
