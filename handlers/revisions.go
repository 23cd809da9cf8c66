package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/advice"
	"pawl/domain/errand"
	"pawl/domain/evidence"
	"pawl/domain/patch"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/run"
	"pawl/eventstore"
	"pawl/formats/playbookfile"
)

// Revisions is the operations by which the assistant improves one kind of text.
type Revisions[K TextKind] struct {
	Improve        *Operation[TextWith[K, Asking], Request]
	Request        *Operation[TextWait[K], Request]
	Proposal       *Operation[TextRef[K], Proposal]
	Check          *Operation[TextWith[K, ProposalCheck], Priced]
	Apply, Discard *Operation[TextWith[K, ProposalRevision], Settled]
}

// The operations of each kind.
var (
	SkillRevisions   = defineRevisions[Skills]("/v1/skills/{name}", access.EditSkills)
	ContextRevisions = defineRevisions[ContextFiles]("/v1/context-files/{name}", access.EditContext)
)

func defineRevisions[K TextKind](path string, edit access.Permission) Revisions[K] {
	kind := (*new(K)).kind()
	spec := func(verb, route, summary string, status int, needs access.Permission, also ...access.Permission) Spec {
		method, tail, _ := strings.Cut(route, " ")
		return Spec{Name: fmt.Sprintf(verb, string(kind)), Route: method + " " + path + tail, Summary: fmt.Sprintf(summary, kind), Status: status, Needs: needs, Also: also, BodyOptional: status == 202}
	}
	settle := func(apply bool) func(*Tx, *TextWith[K, ProposalRevision]) (Settled, error) {
		return func(tx *Tx, in *TextWith[K, ProposalRevision]) (Settled, error) {
			return tx.settleProposal(in.id(), in.Body.Revision, apply)
		}
	}
	return Revisions[K]{
		Improve: define(spec("improve_%s", "POST /improve", "Have the assistant propose a new text for a %s, from the runs that used it", 202, edit, toAssist...),
			func(tx *Tx, in *TextWith[K, Asking]) (Request, error) { return tx.reviseText(in.id(), in.Body) }),
		Request: define(spec("get_%s_request", "GET /requests/{id}", "Read the progress of a request to improve a %s", 200, access.Read, access.ViewRuns),
			func(tx *Tx, in *TextWait[K]) (Request, error) { return tx.awaitRequest(in.ID, in.Wait, "", in.id()) }),
		Proposal: define(spec("get_%s_proposal", "GET /proposal", "Read the change that waits for a %s, and all that applying it would affect", 200, access.Read, access.ViewRuns),
			func(tx *Tx, in *TextRef[K]) (Proposal, error) { return tx.describeProposal(in.id()) }),
		Check: define(spec("check_%s_proposal", "POST /proposal/check", "Compare a playbook with the present and the proposed text of a %s", 202, access.Read, access.ViewRuns),
			func(tx *Tx, in *TextWith[K, ProposalCheck]) (Priced, error) {
				return tx.checkProposal(in.id(), in.Body)
			}),
		Apply:   define(spec("apply_%s_proposal", "POST /proposal/apply", "Make the proposed text of a %s live for every playbook that binds it", 200, edit, access.ViewRuns), settle(true)),
		Discard: define(spec("discard_%s_proposal", "POST /proposal/discard", "Throw away the proposed text of a %s", 200, edit, access.ViewRuns), settle(false)),
	}
}

// binding names the playbooks that serve a text, and on which the caller holds a permission.
func (tx *Tx) binding(id string, permission access.Permission) []string {
	names, err := tx.service.Decisions.Binding(tx.ctx, tx.Caller.Workspace, id)
	tx.err = cmp.Or(tx.err, err)
	return slices.DeleteFunc(names, func(name string) bool { return !tx.Caller.On(access.Playbook(name)).Has(permission) })
}

// frontMatter is the part of a text that the assistant does not rewrite.
func frontMatter(text resource.Text) string {
	if file, _, err := playbookfile.Parse([]byte(text.Body)); text.Kind == resource.Skill && err == nil {
		return file.Header
	}
	return ""
}

func (tx *Tx) reviseText(id string, asking Asking) (Request, error) {
	text := tx.resource(id).state().Latest()
	if text.Version == 0 {
		return Request{}, noResource(id)
	}
	search := runSearch{playbooks: tx.binding(id, access.ViewRuns), limit: asking.MaxRuns, wanted: func(r run.Run) bool {
		read := playbook.Content{Skills: r.Skills, ContextFiles: r.ContextFiles}
		if v, none := tx.playbook(r.Playbook).state().Version(r.Version); !text.OnDemand && none == nil { // every run is given it
			read = v.Content
		}
		return slices.Contains(read.Bindings(), id)
	}}
	d := new(dossier)
	if err := tx.gatherRuns(d, search); err != nil || !d.teaches() {
		return Request{}, cmp.Or[error](err, domain.Conflict.Errorf("nothing_to_learn", "no run of the last 30 days that used this %s was rated down or failed", text.Kind))
	}
	request := d.request(errand.Revise, "", asking.Model)
	request.Resource, text.Body = id, strings.TrimPrefix(text.Body, frontMatter(text))
	quoted, err := tx.commission(request, &calls.Assistant{Task: errand.Revise, Text: text}, d, asking)
	return quoted, cmp.Or(tx.resource(id).do(resource.Ask{Request: quoted.ID}), err)
}

func (tx *Tx) deliverRevision(_ string, s *errand.State, key *eventstore.Key) (errand.Finish, error) {
	if key == nil {
		return errand.Finish{}, tx.resource(s.Resource).do(resource.Propose{})
	}
	var report advice.Report
	var read calls.Assistant
	var propose resource.Propose
	err := cmp.Or(tx.written(s, &report), tx.unsealValue(s.Brief, &read))
	if report.Rewrite != nil {
		propose.Base = read.Text.Version
	}
	return finishWith(report, key), cmp.Or(err, tx.resource(s.Resource).do(propose))
}

// proposed returns the change that waits for a text, and the text as it would then be.
func (tx *Tx) proposed(id string) (waiting resource.Proposal, rewrite advice.Rewrite, text resource.Text, err error) {
	s := tx.resource(id).state()
	if waiting, err = s.Waiting(); err != nil {
		return waiting, rewrite, text, err
	}
	report, err := tx.report(tx.errand(waiting.Request).state())
	if text = s.Versions[waiting.Base-1]; err == nil {
		rewrite, text.Body = *report.Rewrite, frontMatter(text)+report.Rewrite.Body
	}
	return waiting, rewrite, text, err
}

// Proposal is the change that waits for a skill or a context file.
type Proposal struct {
	resource.Proposal
	Body      string        `json:"body"`
	Diff      []patch.Piece `json:"diff"`
	Rationale string        `json:"rationale"`
	evidence.Support
	Erased       bool     `json:"erased,omitempty" doc:"Its text has been erased with one of its sources"`
	ApplyBlocked string   `json:"apply_blocked,omitempty"`
	Impact       []Impact `json:"impact" doc:"The playbooks that bind it, and that the caller may see"`
}

// Impact is what changing a text would do to one playbook.
type Impact struct {
	Playbook     string   `json:"playbook"`
	Environments []string `json:"environments" doc:"Those that serve the new text from their next run"`
	Suites       []string `json:"suites,omitempty" doc:"Those that will run"`
	Guards       []string `json:"guards,omitempty" doc:"Those that will only see it at the next promotion"`
}

func (tx *Tx) impact(id string) []Impact {
	impacts := []Impact{}
	for _, name := range tx.binding(id, access.Read) {
		s, impact := tx.playbook(name).state(), Impact{Playbook: name, Suites: tx.watchers(name, id)}
		for _, environment := range sortedKeys(s.Environments) {
			if v, _ := s.Serving(environment); slices.Contains(v.Content.Bindings(), id) {
				impact.Environments, impact.Guards = append(impact.Environments, environment), append(impact.Guards, s.Environments[environment].Guards...)
			}
		}
		impact.Guards = slices.DeleteFunc(distinct(impact.Guards), func(guard string) bool { return slices.Contains(impact.Suites, guard) })
		impacts = append(impacts, impact)
	}
	return impacts
}

func (tx *Tx) describeProposal(id string) (Proposal, error) {
	waiting, rewrite, text, err := tx.proposed(id)
	if errors.Is(err, domain.ErrErased) {
		return Proposal{Proposal: waiting, Erased: true, ApplyBlocked: errErasedSuggestion.Message}, nil
	} else if err != nil {
		return Proposal{}, err
	}
	s := tx.resource(id).state()
	p := Proposal{Proposal: waiting, Body: text.Body, Diff: patch.Words(s.Versions[waiting.Base-1].Body, text.Body), Rationale: rewrite.Rationale, Support: tx.visible(rewrite.Support), Impact: tx.impact(id)}
	_, err = resource.Settle{Revision: waiting.Revision, Applied: true}.Decide(s, tx.env)
	p.ApplyBlocked, err = blockedBy(err)
	return p, err
}

// ProposalCheck asks for a proposed text to be tried on a playbook.
type ProposalCheck struct {
	Playbook string `json:"playbook,omitempty" doc:"One that binds it; needed only if several do"`
	TryoutRequest
}

func (tx *Tx) checkProposal(id string, in ProposalCheck) (Priced, error) {
	waiting, _, text, err := tx.proposed(id)
	if bound := tx.binding(id, access.Read); in.Playbook == "" && len(bound) == 1 {
		in.Playbook = bound[0]
	} else if in.Playbook == "" {
		err = cmp.Or[error](err, domain.BadField("playbook", "is required: name one that binds it"))
	}
	tx.about, tx.Caller = in.Playbook, tx.Caller.On(access.Playbook(in.Playbook))
	state, missing := tx.existing(in.Playbook)
	if err = cmp.Or(err, tx.Caller.Require(access.Edit, access.Evaluate), missing); err != nil {
		return Priced{}, err
	}
	published, err := state.Version(state.Published())
	if err != nil || !slices.Contains(published.Content.Bindings(), id) {
		return Priced{}, domain.BadField("playbook", "does not bind this %s in its latest published version", text.Kind)
	}
	base := fmt.Sprint("v", published.Number)
	t := tryout{Sides: []playbook.Content{published.Content, published.Content}, Texts: []resource.Text{text}, base: published.Number}
	t.labels = []string{base, fmt.Sprintf("%s + the proposed %s", base, text.Name)}
	t.cameFrom(tx, waiting.Request)
	return tx.tryOut(in.Playbook, t, in.TryoutRequest)
}

// ProposalRevision names the proposal that was read.
type ProposalRevision struct {
	Revision int `json:"revision"`
}

// Settled is a text after a decision on its proposal.
type Settled struct {
	Version int      `json:"version"`
	Impact  []Impact `json:"impact,omitempty" doc:"What applying it affected"`
}

func (tx *Tx) settleProposal(id string, revision int, apply bool) (Settled, error) {
	_, _, text, err := tx.proposed(id)
	settle, settled := resource.Settle{Revision: revision, Applied: apply}, Settled{Version: tx.resource(id).state().Latest().Version}
	if !apply {
		return settled, tx.resource(id).do(settle)
	}
	var failure error
	settle.Playbooks, failure = tx.service.Decisions.Binding(tx.ctx, tx.Caller.Workspace, id)
	if err = cmp.Or(err, failure, tx.resource(id).do(settle)); err != nil {
		return settled, err
	}
	text, err = tx.saveResource(text)
	return Settled{Version: text.Version, Impact: tx.impact(id)}, err
}
