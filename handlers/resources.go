package handlers

import (
	"cmp"
	"slices"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/resource"
	"pawl/domain/suite"
	"pawl/formats/playbookfile"
)

func (tx *Tx) resource(id string) instance[resource.State] {
	return open(tx, resource.Machine, tx.Caller.Workspace, id)
}

func noResource(id string) error {
	kind, name := resource.Split(id)
	return domain.NotFound.Errorf(string(kind)+"_not_found", "there is no %s named %.100q", kind, name)
}

// textRef addresses a skill or a context file.
type textRef interface{ id() string }

// TextRef addresses a skill or a context file, whichever its route is for.
// The pipeline keeps a private skill from those who have no right to it.
type TextRef[K TextKind] struct {
	Name string `path:"name"`
}

func (r TextRef[K]) id() string { return (*new(K)).kind().ID(r.Name) }

// TextWith addresses a skill or a context file, and brings a body.
type TextWith[K TextKind, B any] struct {
	TextRef[K]
	Body B
}

// TextWait addresses a request about a skill or a context file.
type TextWait[K TextKind] struct {
	TextRef[K]
	ID   string  `path:"id"`
	Wait float64 `query:"wait" doc:"Seconds to wait for it to finish; 60 at most"`
}

// TextKind is Skills or ContextFiles.
type TextKind interface{ kind() resource.Kind }

type (
	// Skills marks the operations on skills.
	Skills struct{}
	// ContextFiles marks those on context files.
	ContextFiles struct{}
)

func (Skills) kind() resource.Kind       { return resource.Skill }
func (ContextFiles) kind() resource.Kind { return resource.ContextFile }

type (
	// SkillRef addresses a skill.
	SkillRef = TextRef[Skills]
	// ContextFileRef addresses a context file.
	ContextFileRef = TextRef[ContextFiles]
)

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
	return saved, tx.alertWatchers(id, earlier)
}

// alertWatchers has the suites that watch something owe a run against its earlier version.
func (tx *Tx) alertWatchers(id string, earlier int) error {
	names, err := tx.service.Decisions.Binding(tx.ctx, tx.Caller.Workspace, id)
	for _, name := range names {
		for _, suiteName := range tx.watchers(name, id) {
			v, _ := tx.playbook(name).state().Serving(tx.suites(name).state().Suites[suiteName].Environment)
			request := suite.Request{Trigger: suite.OnChange, Incumbent: v.Number, Candidate: v.Number, Changed: id, Earlier: earlier}
			err = cmp.Or(err, tx.suites(name).do(suite.Ask{Name: suiteName, Request: request}))
		}
	}
	return err
}

// watchers names the suites of a playbook that run when something that it binds changes.
func (tx *Tx) watchers(name, id string) []string {
	suites := tx.suites(name).state()
	return slices.DeleteFunc(suites.Names(), func(suiteName string) bool {
		v, none := tx.playbook(name).state().Serving(suites.Suites[suiteName].Environment)
		return none != nil || !suites.Suites[suiteName].OnChange || !slices.Contains(v.Content.Dependencies(), id)
	})
}

// Replacing keeps a save from overwriting what its author has not seen.
type Replacing struct {
	Replaces *int `query:"replaces" doc:"The version that you read, or 0 for a new one. If there is a later one, the save is refused"`
}

func (r Replacing) check(latest resource.Text) error {
	switch {
	case r.Replaces == nil || *r.Replaces == latest.Version:
		return nil
	case *r.Replaces == 0:
		return domain.Conflict.Errorf("name_taken", "there is already a %s named %q", latest.Kind, latest.Name).OnField("name")
	}
	return domain.Conflict.Errorf("edited_since", "it is now at version %d, not %d: copy your text, and read it again", latest.Version, *r.Replaces).OnField("replaces")
}

// SkillUpload is a SKILL.md file.
type SkillUpload struct {
	SkillRef
	Replacing
	Private bool `query:"private" doc:"Keep a new skill to the caller, until it is shared"`
	Body    []byte
}

// SaveSkill stores a skill.
var SaveSkill = define(Spec{
	Name: "save_skill", Route: "PUT /v1/skills/{name}", Needs: access.EditSkills,
	Summary: "Save a SKILL.md file. Every playbook that binds it has the change from its next run",
}, func(tx *Tx, in *SkillUpload) (resource.Text, error) {
	file, _, err := playbookfile.Parse(in.Body)
	if err = cmp.Or(err, in.check(tx.resource(in.id()).state().Latest())); err != nil {
		return resource.Text{}, err
	}
	text := resource.Text{Kind: resource.Skill, Name: in.Name, Description: file.Content.Description, OnDemand: true, Body: file.Header + file.Content.Instructions}
	if in.Private {
		if was := tx.resource(in.id()).state().Latest(); was.Version > 0 && was.Owner == "" {
			return resource.Text{}, domain.Conflict.Errorf("already_shared", "the skill %q is shared, and cannot be made private: save yours under another name", in.Name).OnField("private")
		}
		text.Owner = tx.env.Actor.Name
	}
	return tx.saveResource(text)
})

// ShareSkill opens a private skill to the workspace.
var ShareSkill = define(Spec{
	Name: "share_skill", Route: "POST /v1/skills/{name}/share", Needs: access.EditSkills,
	Summary: "Share a private skill with the whole workspace, for good. Only its owner or an admin can",
}, func(tx *Tx, in *SkillRef) (resource.Text, error) {
	skill := tx.resource(in.id())
	switch was := skill.state().Latest(); {
	case was.Version == 0:
		return resource.Text{}, noResource(in.id())
	case was.Owner != "" && was.Owner != tx.env.Actor.Name && !tx.Caller.Has(access.Manage):
		return resource.Text{}, domain.Forbidden.Errorf("forbidden", "only its owner or an admin can share a skill")
	}
	err := skill.do(resource.Share{})
	shared := skill.state().Latest()
	shared.Body = ""
	return shared, err
})

// ContextUpload is a context file.
type ContextUpload struct {
	ContextFileRef
	Replacing
	Description string `query:"description"`
	OnDemand    bool   `query:"on_demand" doc:"The agent reads it when it needs it, instead of always having it"`
	Body        []byte
}

// SaveContextFile stores a context file.
var SaveContextFile = define(Spec{
	Name: "save_context_file", Route: "PUT /v1/context-files/{name}", Needs: access.EditContext,
	Summary: "Save a context file. Every playbook that binds it has the change from its next run",
}, func(tx *Tx, in *ContextUpload) (resource.Text, error) {
	if err := in.check(tx.resource(in.id()).state().Latest()); err != nil {
		return resource.Text{}, err
	}
	return tx.saveResource(resource.Text{Kind: resource.ContextFile, Name: in.Name, Description: in.Description, OnDemand: in.OnDemand, Body: string(in.Body)})
})

// The reads of each kind.
var (
	GetSkill         = defineGetText[SkillRef](resource.Skill, "GET /v1/skills/{name}")
	ListSkills       = defineListTexts(resource.Skill, "GET /v1/skills")
	GetContextFile   = defineGetText[ContextFileRef](resource.ContextFile, "GET /v1/context-files/{name}")
	ListContextFiles = defineListTexts(resource.ContextFile, "GET /v1/context-files")
)

func defineGetText[Ref textRef](kind resource.Kind, route string) *Operation[Ref, resource.Text] {
	return define(Spec{
		Name: "get_" + string(kind), Route: route, Needs: access.Read,
		Summary: "Read a " + kind.String(),
	}, func(tx *Tx, in *Ref) (resource.Text, error) {
		id := (*in).id()
		if text := tx.resource(id).state().Latest(); text.Version > 0 {
			return text, nil
		}
		return resource.Text{}, noResource(id)
	})
}

func defineListTexts(kind resource.Kind, route string) *Operation[Paging, Page[resource.Text]] {
	return define(Spec{
		Name: "list_" + string(kind) + "s", Route: route, Needs: access.Read, Filters: true,
		Summary: "List the " + kind.String() + "s by name, without their text",
	}, func(tx *Tx, in *Paging) (Page[resource.Text], error) {
		items, err := tx.visibleTexts(kind, in.After, in.size()+1)
		return pageOf(items, *in, func(last resource.Text) string { return last.Name }), err
	})
}

// visibleTexts lists at least limit of the skills or context files that the caller may read, if there are that many.
func (tx *Tx) visibleTexts(kind resource.Kind, after string, limit int) (visible []resource.Text, err error) {
	among, err := tx.listable(string(kind))
	for more := true; more && err == nil && len(visible) < limit; {
		var texts []resource.Text
		texts, err = tx.service.Decisions.Resources(tx.ctx, tx.Caller.Workspace, kind, after, among, limit)
		for _, text := range texts {
			if after = text.Name; tx.Caller.On(access.Resource(kind.ID(text.Name))).PrivateTo(text.Owner).Has(access.Read) {
				visible = append(visible, text)
			}
		}
		more = len(texts) == limit
	}
	return visible, err
}
