package topic

import "pawl/domain"

// Draft is the passage that a helper wrote for a topic, as people have left it. Its text is in the request that wrote it.
//
//	asked -> written -> edited* -> [submitted ->] added        asked -> failed
//
// Asking again leaves the draft as it is until its successor has been written.
type Draft struct {
	Source                  // zero until one has been written
	Revision int            // rises with each text, whoever wrote it
	Wording  *domain.Sealed // a person's
	Writing  Source         // the request that is under way, if one is
	Adding   string         // the request that is embedding it, if one is
	Document string         // what it was added as
	Trouble  string         // why the last of those requests came to nothing
	Changed  domain.Env
}

// Source is a request for a draft, and the base as its helper saw it.
type Source struct {
	Request      string `json:"request"`
	Base         string `json:"base"`
	BaseRevision int    `json:"base_revision"`
}

// ErrNoDraft refuses a topic that has none.
var ErrNoDraft = domain.NotFound.Errorf("draft_not_found", "the topic has no draft: ask for one first")

// Busy reports whether it is being written or embedded.
func (d Draft) Busy() bool { return d.idle() != nil }

func (d Draft) idle() error {
	switch {
	case d.Writing.Request != "":
		return domain.Conflict.Errorf("draft_busy", "a draft is being written for this topic: wait for it")
	case d.Adding != "":
		return domain.Conflict.Errorf("draft_busy", "the topic's draft is being added: wait for it")
	}
	return nil
}

// Waits refuses a draft that cannot be edited, checked or added as it stands.
func (d Draft) Waits() error {
	switch {
	case d.Busy():
		return d.idle()
	case d.Request == "":
		return ErrNoDraft
	case d.Document != "":
		return domain.Conflict.Errorf("draft_added", "the draft has been added as %s: change that document instead", d.Document)
	}
	return nil
}

// WaitsAs also refuses a draft that has changed since a person read it.
func (d Draft) WaitsAs(revision int) error {
	if err := d.Waits(); err != nil || revision == d.Revision {
		return err
	}
	return domain.Conflict.Errorf("draft_changed", "the draft is at revision %d, and not %d: read it again", d.Revision, revision).OnField("revision")
}

func (s *State) amend(topic string, env domain.Env, change func(*Draft)) {
	d := s.Drafts[topic]
	d.Trouble = ""
	if change(&d); env.Actor != domain.Pawl {
		d.Changed = env
	}
	s.Drafts[topic] = d
}

// AskDraft has a helper write a topic's draft, or write it again.
type AskDraft DraftAsked

// Decide implements domain.Command.
func (c AskDraft) Decide(s *State, _ domain.Env) ([]event, error) {
	return []event{DraftAsked(c)}, s.Drafts[c.Topic].idle()
}

// DraftAsked records that a person paid for a draft.
type DraftAsked struct {
	Topic string `json:"topic"`
	Source
}

// Apply implements domain.Event.
func (e DraftAsked) Apply(s *State, env domain.Env) {
	s.amend(e.Topic, env, func(d *Draft) { d.Writing = e.Source })
}

// EndWriting takes up what a request wrote or, given trouble, keeps the draft that was there.
type EndWriting struct {
	Request, Trouble string
}

// TopicOf names the topic whose draft a request is writing or embedding, or is empty.
func (s *State) TopicOf(request string) string {
	for topic, d := range s.Drafts {
		if d.Writing.Request == request || d.Adding == request {
			return topic
		}
	}
	return ""
}

// Decide implements domain.Command.
func (c EndWriting) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Trouble != "" {
		return []event{DraftFailed{Topic: s.TopicOf(c.Request), Trouble: c.Trouble}}, nil
	}
	return []event{DraftWritten{Topic: s.TopicOf(c.Request)}}, nil
}

// DraftWritten records that the draft which was asked for has replaced any other.
type DraftWritten struct {
	Topic string `json:"topic"`
}

// Apply implements domain.Event.
func (e DraftWritten) Apply(s *State, env domain.Env) {
	s.amend(e.Topic, env, func(d *Draft) { *d = Draft{Source: d.Writing, Revision: d.Revision + 1, Changed: d.Changed} })
}

// DraftFailed records why a draft was not written, or not added.
type DraftFailed struct {
	Topic   string `json:"topic"`
	Trouble string `json:"trouble"`
}

// Apply implements domain.Event.
func (e DraftFailed) Apply(s *State, env domain.Env) {
	s.amend(e.Topic, env, func(d *Draft) { d.Writing, d.Adding, d.Trouble = Source{}, "", e.Trouble })
}

// EditDraft puts a person's wording in place of the revision that they read.
type EditDraft struct {
	DraftEdited
	Revision int
}

// Decide implements domain.Command.
func (c EditDraft) Decide(s *State, _ domain.Env) ([]event, error) {
	return []event{c.DraftEdited}, s.Drafts[c.Topic].WaitsAs(c.Revision)
}

// DraftEdited records a person's wording.
type DraftEdited struct {
	Topic   string        `json:"topic"`
	Wording domain.Sealed `json:"wording" doc:"Under the key of the request that wrote the draft"`
}

// Apply implements domain.Event.
func (e DraftEdited) Apply(s *State, env domain.Env) {
	s.amend(e.Topic, env, func(d *Draft) { d.Wording, d.Revision = &e.Wording, d.Revision+1 })
}

// SubmitDraft holds a draft still while its base embeds it.
type SubmitDraft DraftSubmitted

// Decide implements domain.Command.
func (c SubmitDraft) Decide(s *State, _ domain.Env) ([]event, error) {
	return []event{DraftSubmitted(c)}, s.Drafts[c.Topic].Waits()
}

// DraftSubmitted records that a person added a draft to a base which must embed it first.
type DraftSubmitted struct {
	Topic   string `json:"topic"`
	Request string `json:"request"`
}

// Apply implements domain.Event.
func (e DraftSubmitted) Apply(s *State, env domain.Env) {
	s.amend(e.Topic, env, func(d *Draft) { d.Adding = e.Request })
}

// EndAdding covers a topic with the document that its draft became or, given trouble, has the draft wait again.
type EndAdding struct {
	Topic, Document, Trouble string
	Created                  int // the revision of the base that added it
}

// Decide implements domain.Command.
func (c EndAdding) Decide(s *State, _ domain.Env) ([]event, error) {
	if c.Trouble != "" {
		return []event{DraftFailed{Topic: c.Topic, Trouble: c.Trouble}}, nil
	}
	covered := Decision{Status: Covered, Cover: Cover{Base: s.Drafts[c.Topic].Base, Document: c.Document}, Created: c.Created}
	return []event{DraftAdded{Topic: c.Topic, Document: c.Document}, Decided{Topic: c.Topic, Decision: covered}}, nil
}

// DraftAdded records that a draft has become a document.
type DraftAdded struct {
	Topic    string `json:"topic"`
	Document string `json:"document"`
}

// Apply implements domain.Event.
func (e DraftAdded) Apply(s *State, env domain.Env) {
	s.amend(e.Topic, env, func(d *Draft) { d.Adding, d.Document = "", e.Document })
}
