package handlers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"pawl/domain"
)

// Tool is one operation, or a family of reads, as a model calls it: by name, with one flat object of arguments.
// MCP and the Architect offer the same ones.
type Tool struct {
	Name, Description string
	ReadOnly          bool
	Destructive       bool // it can replace or end something, and not only add

	forms   map[string]form // by the argument type; an action has one, under ""
	preview preview         // nil if it only reads
}

// lookup makes a tool of reads that the argument type chooses between.
func lookup(name, description string, specs map[string]*Spec) *Tool {
	t := &Tool{Name: name, Description: description + " The types, with the arguments that each needs:", ReadOnly: true, forms: map[string]form{}}
	for _, kind := range sortedKeys(specs) {
		t.forms[kind] = formOf(specs[kind])
		t.Description += "\n- " + kind + "(" + strings.Join(t.forms[kind].required(), ", ") + "): " + specs[kind].Summary
	}
	return t
}

// action makes a tool of one operation, which takes the parameters of its route and some of its other fields.
func action(spec *Spec, preview preview, fields ...string) *Tool {
	return &Tool{Name: spec.Name, Description: spec.Summary + ".", ReadOnly: spec.Reads, forms: map[string]form{"": formOf(spec).only(fields)}, preview: preview}
}

func (t *Tool) destructive() *Tool {
	t.Destructive = true
	return t
}

func (t *Tool) noting(note string) *Tool {
	t.Description += " " + note
	return t
}

// Tools is every tool. None manages keys, members or models, erases, or answers the Architect's proposals.
var Tools = []*Tool{
	lookup("list", "List things of one type, a page at a time.", map[string]*Spec{
		"playbook": &ListPlaybooks.Spec, "session": &ListSessions.Spec, "open_session": &ListOpenSessions.Spec,
		"session_evidence": &ListSessionEvidence.Spec, "session_question": &ListSessionQuestions.Spec, "session_change": &ListSessionChanges.Spec,
		"comparison": &ListComparisons.Spec, "compared_case": &ListComparedCases.Spec, "suggestion": &ListSuggestions.Spec, "suite": &ListSuites.Spec,
		"dataset": &ListDatasets.Spec, "case": &ListCases.Spec, "run": &ListRuns.Spec, "knowledge_base": &ListBases.Spec,
	}),
	lookup("get", "Read one thing.", map[string]*Spec{
		"playbook": &GetPlaybook.Spec, "live": &GetLive.Spec, "file": &PullFile.Spec, "draft": &GetDraft.Spec, "version": &GetVersion.Spec,
		"diff": &DiffVersions.Spec, "why": &ExplainLive.Spec, "win_rate": &GetWinRate.Spec, "spend": &GetSpend.Spec,
		"session": &GetSession.Spec, "comparison": &GetComparison.Spec, "suggestion": &GetSuggestion.Spec,
		"dataset": &GetDataset.Spec, "run": &GetRun.Spec, "knowledge_base": &GetBase.Spec,
	}),
	action(&PushFile.Spec, previewing(previewPush), "rationale", fileArgument).destructive().
		noting("It creates the playbook if there is none. The file is the instructions in Markdown, after optional YAML front matter such as description."),
	action(&EditDraft.Spec, previewing(previewEdit), "revision", "content").destructive().
		noting("The content is whole, as get gives it for the type draft; its instructions are the prompt."),
	action(&PublishDraft.Spec, previewing(previewPublish), "revision", "rationale").destructive(),
	action(&RollBack.Spec, previewing(previewRollBack), "reason", "environment", "version").destructive(),
	action(&ImportCases.Spec, previewing(previewImport), "grade", fileArgument).
		noting(`The file is CSV, or lines such as {"input": "Can I return it?", "expected": "yes"}.`),
	action(&StartComparison.Spec, previewing(previewComparison), "dataset", "incumbent", "candidate", "tries", "confirmed"),
	action(&EstimateSession.Spec, nil, "dataset", "suite", "budget_usd"),
	action(&StartSession.Spec, previewing(previewStart), "dataset", "suite", "budget_usd", "estimate_usd").noting("It needs budget_usd."),
	action(&EstimateStep.Spec, nil, "budget_usd"),
	action(&ContinueSession.Spec, previewing(previewStep), "step", "attempt", "estimate_usd", "budget_usd", "note", "confirmed"),
	action(&ChooseChanges.Spec, previewing(previewChoice), "hunk_ids"),
	action(&RetryStep.Spec, previewing(previewRetry)),
	action(&FinishSession.Spec, previewing(previewFinish), "publish", "confirmed").destructive(),
	action(&DiscardSession.Spec, previewing(previewDiscard)).destructive(),
	action(&CancelSession.Spec, previewing(previewCancel)).destructive(),
}

func toolNamed(name string) (*Tool, error) {
	if i := slices.IndexFunc(Tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return Tools[i], nil
	}
	return nil, domain.NotFound.Errorf("tool_not_found", "there is no tool named %.100q", name)
}

// Schema is the JSON Schema of the tool's arguments.
func (t *Tool) Schema() map[string]any {
	properties, required := map[string]any{}, []string{"type"}
	for _, kind := range sortedKeys(t.forms) {
		for name, a := range t.forms[kind].arguments {
			properties[name] = a.schema()
		}
	}
	if only, single := t.forms[""]; single {
		required = only.required()
	} else {
		properties["type"] = map[string]any{"type": "string", "enum": sortedKeys(t.forms)}
		properties["name"] = map[string]any{"type": "string", "description": "The playbook; for cases, datasets and knowledge bases, their own name"}
		properties["id"] = map[string]any{"type": "string", "description": "The session, comparison, suggestion or run"}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// arguments is a call's arguments by name.
type arguments map[string]json.RawMessage

func argumentsOf(text json.RawMessage) (given arguments, err error) {
	if len(text) > 0 && json.Unmarshal(text, &given) != nil {
		return nil, domain.Invalid.Errorf("invalid_json", "the arguments must be a JSON object")
	}
	// Models send null for what they mean to leave out.
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return given, nil
}

// take removes an argument, and returns it if it is a string.
func (a arguments) take(name string) (text string) {
	_ = json.Unmarshal(a[name], &text)
	delete(a, name)
	return text
}

// resolve finds the operation that a call means, and its input.
func (t *Tool) resolve(given arguments) (form, any, error) {
	f, found := t.forms[""]
	if !found {
		if f, found = t.forms[given.take("type")]; !found {
			return f, nil, domain.BadField("type", "must be one of %s", strings.Join(sortedKeys(t.forms), ", "))
		}
	}
	in, err := f.fill(given)
	return f, in, err
}

// Use runs the tool through the pipeline, and returns the body that HTTP would answer with.
func (t *Tool) Use(ctx context.Context, s *Service, call Call, text json.RawMessage) (Document, error) {
	given, malformed := argumentsOf(text)
	f, in, err := t.resolve(given)
	if err = cmp.Or(malformed, err); err != nil {
		return Document{}, err
	}
	out, err := f.spec.Invoke(ctx, s, call, in)
	if err != nil {
		return Document{}, err
	}
	return documentOf(out)
}

func documentOf(out any) (Document, error) {
	if ready, is := out.(interface{ Raw() *Document }); is {
		return *ready.Raw(), nil
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(out)
	return Document{ContentType: "application/json", Body: bytes.TrimSpace(body.Bytes())}, err
}
