package handlers

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/suite"
	"pawl/formats/playbookfile"
)

func (tx *Tx) resource(id string) instance[resource.State] {
	return open(tx, resource.Machine, tx.Caller.Workspace, id)
}

// bindings lists the ids of the skills and context files that content binds.
func bindings(content playbook.Content) []string {
	var ids []string
	for _, name := range content.Skills {
		ids = append(ids, resource.Skill.ID(name))
	}
	for _, name := range content.ContextFiles {
		ids = append(ids, resource.ContextFile.ID(name))
	}
	return ids
}

func noResource(id string) error {
	kind, name := resource.Split(id)
	return domain.NotFound.Errorf(string(kind)+"_not_found", "there is no %s named %.100q", kind, name)
}

// ResourceRef addresses a skill or a context file.
type ResourceRef struct {
	Name string `path:"name"`
}

// saveResource makes the next version, and has the suites that watch it owe a run against the one before.
func (tx *Tx) saveResource(text resource.Text) (resource.Text, error) {
	id := text.Kind.ID(text.Name)
	earlier := tx.resource(id).state().Latest().Version
	if err := tx.resource(id).do(resource.Save(text)); err != nil {
		return text, err
	}
	saved := tx.resource(id).state().Latest()
	if saved.Body = ""; earlier == 0 || earlier == saved.Version {
		return saved, nil
	}
	names, err := tx.service.Decisions.WithSuites(tx.ctx, tx.Caller.Workspace)
	for _, name := range names {
		suites := tx.suites(name)
		for _, suiteName := range suites.state().Names() {
			watcher := suites.state().Suites[suiteName]
			if v, none := tx.playbook(name).state().Serving(watcher.Environment); none == nil && watcher.OnChange && slices.Contains(bindings(v.Content), id) {
				request := suite.Request{Trigger: suite.OnChange, Incumbent: v.Number, Candidate: v.Number, Changed: id, Earlier: earlier}
				err = cmp.Or(err, suites.do(suite.Ask{Name: suiteName, Request: request}))
			}
		}
	}
	return saved, err
}

// SkillUpload is a SKILL.md file.
type SkillUpload struct {
	ResourceRef
	Body []byte
}

// SaveSkill stores a skill.
var SaveSkill = define(Spec{
	Name: "save_skill", Route: "PUT /v1/skills/{name}", Needs: access.Edit,
	Summary: "Save a SKILL.md file. Every playbook that binds it has the change from its next run",
}, func(tx *Tx, in *SkillUpload) (resource.Text, error) {
	file, _, err := playbookfile.Parse(in.Body)
	if err != nil {
		return resource.Text{}, err
	}
	return tx.saveResource(resource.Text{Kind: resource.Skill, Name: in.Name, Description: file.Content.Description, OnDemand: true, Body: file.Header + file.Content.Instructions})
})

// ContextUpload is a context file.
type ContextUpload struct {
	ResourceRef
	Description string `query:"description"`
	OnDemand    bool   `query:"on_demand" doc:"The agent reads it when it needs it, instead of always having it"`
	Body        []byte
}

// SaveContextFile stores a context file.
var SaveContextFile = define(Spec{
	Name: "save_context_file", Route: "PUT /v1/context-files/{name}", Needs: access.Edit,
	Summary: "Save a context file. Every playbook that binds it has the change from its next run",
}, func(tx *Tx, in *ContextUpload) (resource.Text, error) {
	return tx.saveResource(resource.Text{Kind: resource.ContextFile, Name: in.Name, Description: in.Description, OnDemand: in.OnDemand, Body: string(in.Body)})
})

// The reads of each kind.
var (
	GetSkill, ListSkills             = defineResourceReads(resource.Skill, "/v1/skills")
	GetContextFile, ListContextFiles = defineResourceReads(resource.ContextFile, "/v1/context-files")
)

func defineResourceReads(kind resource.Kind, path string) (*Operation[ResourceRef, resource.Text], *Operation[Paging, Page[resource.Text]]) {
	get := define(Spec{Name: "get_" + string(kind), Route: "GET " + path + "/{name}", Needs: access.Read, Summary: "Read a " + kind.String()},
		func(tx *Tx, in *ResourceRef) (resource.Text, error) {
			if text := tx.resource(kind.ID(in.Name)).state().Latest(); text.Version > 0 {
				return text, nil
			}
			return resource.Text{}, noResource(kind.ID(in.Name))
		})
	list := define(Spec{Name: "list_" + string(kind) + "s", Route: "GET " + path, Needs: access.Read, Summary: "List the " + kind.String() + "s by name, without their text"},
		func(tx *Tx, in *Paging) (Page[resource.Text], error) {
			items, err := tx.service.Decisions.Resources(tx.ctx, tx.Caller.Workspace, kind, in.After, in.size()+1)
			return pageOf(items, *in, func(last resource.Text) string { return last.Name }), err
		})
	return get, list
}
