package handlers

import (
	"cmp"
	"slices"

	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/projections"
)

// What operations need beside the right to read or edit: those that show people's runs or what came of them, and those that have the assistant work.
var (
	withRuns = []access.Permission{access.ViewRuns}
	toAssist = []access.Permission{access.ViewRuns, access.Assist}
)

// callerOf returns the present rights of one of the workspace's keys, or the refusal that the key would now meet.
func (tx *Tx) callerOf(keyID string) (access.Caller, error) {
	s := tx.keys(tx.Caller.Workspace).at(projections.Moment{}).State.(*access.State)
	key, err := s.Key(keyID)
	if err = cmp.Or(err, key.Usable(tx.env.Now)); err != nil {
		return access.Caller{}, err
	}
	return s.Caller(tx.Caller.Workspace, key), nil
}

// onText is the caller as seen on a skill or a context file, which may be private.
func (tx *Tx) onText(id string) access.Caller {
	return tx.Caller.On(access.Resource(id)).PrivateTo(tx.resource(id).state().Latest().Owner)
}

// mayBind refuses a skill, a context file or a knowledge base that the caller may not read, since a playbook serves what it binds.
func (tx *Tx) mayBind(id string) error { return tx.onText(id).Require(access.Read) }

// mayBindNew is mayBind for all that content binds and the playbook does not already.
func (tx *Tx) mayBindNew(s *playbook.State, content playbook.Content) (err error) {
	known := s.Draft.Content.Dependencies()
	for _, number := range []int{s.Live(), s.LastPush.Version} {
		if v, none := s.Version(number); none == nil {
			known = append(known, v.Content.Dependencies()...)
		}
	}
	for _, id := range content.Dependencies() {
		if !slices.Contains(known, id) {
			err = cmp.Or(err, tx.mayBind(id))
		}
	}
	return err
}

// mayUse refuses a dataset that the caller may not test a playbook on.
func (tx *Tx) mayUse(s *playbook.State, dataset string) error {
	if dataset == "" || dataset == s.Settings.Samples {
		return tx.mayUseChosen(dataset)
	}
	return tx.Caller.On(access.Dataset(dataset)).Require(access.Read)
}

// mayUseSamples is mayUse for a playbook's own samples.
func (tx *Tx) mayUseSamples(name string) error {
	return tx.mayUseChosen(tx.playbook(name).state().Settings.Samples)
}

// mayUseChosen is mayUse for a dataset, if any, that was already chosen for the playbook, so that a key's scope covers it.
func (tx *Tx) mayUseChosen(dataset string) error {
	if dataset == "" {
		return nil
	}
	return tx.Caller.Unscoped().On(access.Dataset(dataset)).Require(access.Read)
}

// listable names the datasets, skills or context files that the caller may read; nil stands for all of them.
func (tx *Tx) listable(kind string) ([]string, error) {
	if len(tx.Caller.Key.Playbooks) > 0 {
		return nil, access.ErrOutOfScope
	}
	return tx.Caller.Among(kind, access.Read), nil
}
