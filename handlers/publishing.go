package handlers

import (
	"cmp"
	"fmt"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/formats/playbookfile"
)

// maxContentBody leaves room for the largest instructions, however they are escaped.
const maxContentBody = 4 << 20

// Published says what a push or a publish did.
type Published struct {
	Name            string         `json:"name"`
	Version         int            `json:"version" doc:"The version that holds this content"`
	Live            int            `json:"live"`
	Changed         bool           `json:"changed" doc:"Whether a version was made"`
	SettingsChanged bool           `json:"settings_changed"`
	Retired         []int          `json:"retired,omitempty" doc:"Learned versions that were live, or still candidates"`
	CancelledTest   int            `json:"cancelled_test,omitempty" doc:"The candidate whose shadow test was cancelled"`
	Message         string         `json:"message" doc:"All of this in words"`
	Warnings        []string       `json:"warnings,omitempty"`
	Check           *CheckStanding `json:"check,omitempty" doc:"The draft's latest check, if it was published from the draft"`
}

func published(name string, version int, before, after *playbook.State) Published {
	p := Published{Name: name, Version: version, Live: after.Live(), Changed: len(after.Versions) > len(before.Versions), SettingsChanged: !before.Settings.Equal(after.Settings)}
	switch {
	case p.Changed && version == p.Live:
		p.Message = fmt.Sprintf("Version %d is live.", version)
	case p.Changed && after.Environments[playbook.Production].Waiting == version:
		p.Message = fmt.Sprintf("Version %d is published, and goes live once production's guards pass. Version %d serves until then.", version, p.Live)
	case p.Changed:
		p.Message = fmt.Sprintf("Version %d is published. Production is pinned to version %d.", version, p.Live)
	case version == p.Live:
		p.Message = fmt.Sprintf("No new version: this is version %d, which is live.", version)
	default:
		p.Message = fmt.Sprintf("No new version: this is version %d again, so version %d stays live.", version, p.Live)
	}
	if p.SettingsChanged && before.Exists() {
		p.Message += " The settings changed."
	}
	for i := range before.Versions {
		was := &before.Versions[i]
		if !was.Learned() || was.Status == playbook.Retired || after.Versions[i].Status != playbook.Retired {
			continue
		}
		if p.Retired = append(p.Retired, was.Number); was.Number == before.Testing {
			p.CancelledTest = was.Number
			p.Message += fmt.Sprintf(" Candidate version %d is retired, and its shadow test cancelled.", was.Number)
		} else {
			p.Message += fmt.Sprintf(" Learned version %d is retired.", was.Number)
		}
	}
	if after.Settings.Autopilot && !before.Settings.Autopilot {
		p.Message += fmt.Sprintf(" Autopilot is on, and may spend %s a month.", after.Settings.Budget())
	}
	return p
}

// FileUpload is a playbook file.
type FileUpload struct {
	PlaybookRef
	Rationale string `query:"rationale" doc:"Why it changed"`
	Body      []byte
}

// PushFile publishes a playbook file.
var PushFile = define(Spec{
	Name: "push_file", Route: "PUT /v1/playbooks/{name}/file", Needs: access.Edit, MaxBody: playbookfile.MaxBytes,
	Summary: "Push a playbook file: apply its settings, and publish its content if that has changed",
}, func(tx *Tx, in *FileUpload) (Published, error) {
	file, warnings, err := playbookfile.Parse(in.Body)
	if err = cmp.Or(domain.CheckName("name", in.Name), err); err != nil {
		return Published{}, err
	}
	before := tx.playbook(in.Name).state()
	if err := tx.mayBindNew(before, file.Content); err != nil {
		return Published{}, err
	}
	after, err := tx.change(in.Name,
		playbook.Configure{Settings: file.Settings},
		playbook.Push{Header: file.Header, Content: file.Content, Rationale: in.Rationale, WinRate: tx.winRateIfKnown(in.Name)})
	if err != nil {
		return Published{}, err
	}
	result := published(in.Name, after.LastPush.Version, before, after)
	if result.Warnings = warnings; file.Name != "" && file.Name != in.Name {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the file calls itself %q, and was pushed as %q", file.Name, in.Name))
	}
	if samples := file.Settings.Samples; samples != "" && tx.dataset(samples).state().Version == 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("there is no dataset named %q yet: import it before the first check", samples))
	}
	for _, id := range file.Content.Bindings() {
		if tx.resource(id).state().Latest().Version == 0 {
			result.Warnings = append(result.Warnings, noResource(id).Error()+" yet, so it is not served")
		}
	}
	result.Warnings = append(result.Warnings, tx.missingBases(file.Content.Knowledge)...)
	return result, nil
})

// FileRef addresses a version as a file.
type FileRef struct {
	Served
	Version int `query:"version" doc:"This version, instead of the one that is served"`
}

// PullFile returns a playbook file.
var PullFile = define(Spec{
	Name: "pull_file", Route: "GET /v1/playbooks/{name}/file", Media: mediaMarkdown, Needs: access.Read,
	Summary: "Read the live version as a file, with the playbook's settings",
}, func(tx *Tx, in *FileRef) (Document, error) {
	state, _, err := tx.recall(in.Name, in.When)
	if err != nil {
		return Document{}, err
	}
	v, err := state.Serving(in.Environment)
	if in.Version != 0 {
		v, err = tx.readable(state, in.Version)
	}
	if err != nil {
		return Document{}, err
	}
	file := playbookfile.File{Name: in.Name, Header: state.LastPush.Header, Content: v.Content, Settings: state.Settings}
	return Document{ContentType: mediaMarkdown + "; charset=utf-8", Body: playbookfile.Format(file)}, nil
})

// GetDraft reads the draft.
var GetDraft = define(Spec{
	Name: "get_draft", Route: "GET /v1/playbooks/{name}/draft", Needs: access.Read,
	Summary: "Read the draft and its revision",
}, func(tx *Tx, in *PlaybookAsOf) (playbook.Draft, error) {
	state, _, err := tx.recall(in.Name, in.When)
	if err != nil {
		return playbook.Draft{}, err
	}
	return state.Draft, nil
})

// EditDraft replaces the draft.
var EditDraft = define(Spec{
	Name: "edit_draft", Route: "PUT /v1/playbooks/{name}/draft", Needs: access.Edit, MaxBody: maxContentBody,
	Summary: "Replace the draft, or create a playbook with one. A stale revision is a conflict",
}, func(tx *Tx, in *PlaybookWith[playbook.EditDraft]) (playbook.Draft, error) {
	if err := cmp.Or(domain.CheckName("name", in.Name), tx.mayBindNew(tx.playbook(in.Name).state(), in.Body.Content)); err != nil {
		return playbook.Draft{}, err
	}
	state, err := tx.change(in.Name, in.Body)
	if err != nil {
		return playbook.Draft{}, err
	}
	return state.Draft, nil
})

// Publication asks for the draft to be published.
type Publication struct {
	Revision  int    `json:"revision,omitempty" doc:"The revision that was reviewed; refused if the draft has changed since"`
	Rationale string `json:"rationale,omitempty"`
}

// PublishDraft makes the next version from the draft.
var PublishDraft = define(Spec{
	Name: "publish_draft", Route: "POST /v1/playbooks/{name}/publish", Needs: access.Edit, BodyOptional: true,
	Summary: "Copy an edited draft into the next version, and move the following environments",
}, func(tx *Tx, in *PlaybookWith[Publication]) (Published, error) {
	before, err := tx.existing(in.Name)
	if err != nil {
		return Published{}, err
	}
	check := tx.desk(in.Name).standing()
	after, err := tx.change(in.Name, playbook.Publish{Revision: in.Body.Revision, Rationale: in.Body.Rationale, WinRate: tx.winRateIfKnown(in.Name)})
	if err != nil {
		return Published{}, err
	}
	result := published(in.Name, after.Draft.Base, before, after)
	if result.Changed && check != nil {
		result.Check, result.Message = check, result.Message+" "+check.Words()
	}
	return result, nil
})
