package session

import (
	"slices"

	"pawl/domain"
)

// Hunk returns one of the changes that a person can still choose or reword, or a refusal.
func (s *Session) Hunk(id int) (Hunk, error) {
	i := slices.IndexFunc(s.Current().Hunks, func(h Hunk) bool { return h.ID == id })
	if err := s.allows(choose); err != nil {
		return Hunk{}, err
	} else if i < 0 {
		return Hunk{}, domain.NotFound.Errorf("change_not_found", "this attempt has no change %d", id)
	}
	return s.Current().Hunks[i], nil
}

// Choose picks the changes to test.
type Choose ChangesChosen

// Decide implements domain.Command.
func (c Choose) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.allowing(c.Session, choose)
	if err != nil {
		return nil, err
	} else if len(c.Hunks) == 0 {
		return nil, domain.BadField("hunk_ids", "must name at least one change")
	}
	for _, id := range c.Hunks {
		if _, err := session.Hunk(id); err != nil {
			return nil, domain.Refusal(err).OnField("hunk_ids")
		}
	}
	if !slices.ContainsFunc(session.Current().Hunks, func(h Hunk) bool { return h.Chosen != slices.Contains(c.Hunks, h.ID) }) {
		return nil, nil
	}
	c.Hunks = slices.Compact(slices.Sorted(slices.Values(c.Hunks)))
	return []event{ChangesChosen(c)}, nil
}

// ChangesChosen records which changes are to be tested.
type ChangesChosen struct {
	Ref
	Hunks []int `json:"hunk_ids"`
}

// Apply implements domain.Event.
func (e ChangesChosen) Apply(s *State, env domain.Env) {
	hunks := e.edit(s, env, "Chose %s to test.", domain.Count(len(e.Hunks), "change")).Current().Hunks
	for i := range hunks {
		hunks[i].Chosen = slices.Contains(e.Hunks, hunks[i].ID)
	}
}

// Reword gives a change a person's wording or, with none, the helper's again.
type Reword ChangeReworded

// Decide implements domain.Command.
func (c Reword) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.Find(c.Session)
	if err != nil {
		return nil, err
	}
	if hunk, err := session.Hunk(c.Hunk); err != nil || hunk.Wording == nil && c.Wording == nil {
		return nil, err
	}
	return []event{ChangeReworded(c)}, nil
}

// ChangeReworded records the wording in which a change is to be tested.
type ChangeReworded struct {
	Ref
	Hunk    int            `json:"hunk_id"`
	Wording *domain.Sealed `json:"wording,omitempty" doc:"Absent when it is the helper's again"`
}

// Apply implements domain.Event.
func (e ChangeReworded) Apply(s *State, env domain.Env) {
	hunks := e.edit(s, env, "Reworded change %d.", e.Hunk).Current().Hunks
	hunks[slices.IndexFunc(hunks, func(h Hunk) bool { return h.ID == e.Hunk })].Wording = e.Wording
}

// Select makes a measured attempt's changes the ones to accept.
type Select struct {
	Ref
	Attempt   int
	Confirmed bool // the person has been told that it did not help
}

// Decide implements domain.Command.
func (c Select) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.allowing(c.Session, pick)
	if err != nil {
		return nil, err
	}
	attempt, err := session.Attempt(c.Attempt)
	if err == nil && !attempt.Outcome.Helped() && !c.Confirmed {
		warning := domain.Conflict.Errorf("confirmation_required", "attempt %d %s: send confirmed: true to select it anyway", c.Attempt, attempt.Outcome.Warning()).OnField("confirmed")
		warning.Details, err = attempt.Outcome, warning
	}
	return []event{AttemptSelected{Ref: c.Ref, Attempt: c.Attempt}}, err
}

// Warning says what is wrong with an attempt that did not help.
func (o *Outcome) Warning() string {
	if o.Broken > 0 {
		return "broke " + domain.Count(o.Broken, "held-out question")
	}
	return "showed no gain: its verdict is " + string(o.Verdict)
}

// AttemptSelected records whose changes are the waiting batch.
type AttemptSelected struct {
	Ref
	Attempt int `json:"attempt"`
}

// Apply implements domain.Event.
func (e AttemptSelected) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "Selected attempt %d.", e.Attempt)
	session.Selected, session.Attempts[e.Attempt-1].Owner, session.Driver = e.Attempt, env.Actor, env.Actor
	session.moveTo(Ready, Result, "", "")
}

// SetAside leaves a topic of missing knowledge for later, or takes it up again.
type SetAside TopicSetAside

// Decide implements domain.Command.
func (c SetAside) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.allowing(c.Session, end)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(session.Topics(), c.Topic) {
		return nil, domain.NotFound.Errorf("topic_not_found", "the session has no topic with the id %.100q", c.Topic)
	}
	if slices.Contains(session.Later, c.Topic) == c.Later {
		return nil, nil
	}
	return []event{TopicSetAside(c)}, nil
}

// Topics lists the topics of missing knowledge, in the order of the evidence.
func (s *Session) Topics() (ids []string) {
	for i := 0; s.Understanding != nil && i < len(s.Pin.Runs); i++ {
		if id := s.Understanding.Topics[s.Pin.Runs[i]]; id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// TopicSetAside records whether a topic is left for later.
type TopicSetAside struct {
	Ref
	Topic string `json:"topic_id"`
	Later bool   `json:"later"`
}

// Apply implements domain.Event.
func (e TopicSetAside) Apply(s *State, env domain.Env) {
	session := e.edit(s, env, "%s", map[bool]string{true: "Left a topic for later.", false: "Took a topic up again."}[e.Later])
	if session.Later = slices.DeleteFunc(session.Later, func(id string) bool { return id == e.Topic }); e.Later {
		session.Later = append(session.Later, e.Topic)
	}
}

// CanFinish refuses a session that has no selected, checked changes to accept.
func (s *Session) CanFinish() error {
	if s.allows(finish) == nil && s.Selected == 0 {
		return domain.Conflict.Errorf("nothing_selected", "no attempt helped, so none is selected: select one, try again, or discard the session")
	}
	return s.allows(finish)
}

// CanDiscard refuses a session that is at work, or has finished.
func (s *Session) CanDiscard() error { return s.allows(discard) }

// End finishes a session. Of one that has finished, it only records the version that its kept draft became.
type End Ended

// Decide implements domain.Command.
func (c End) Decide(s *State, _ domain.Env) ([]event, error) {
	session, err := s.Find(c.Session)
	if err != nil || session.Finished() && (session.Status != Accepted || c.Status != Published) {
		return nil, err
	}
	return []event{Ended(c)}, nil
}

// Ended records how a session finished.
type Ended struct {
	Ref
	Status  Status `json:"status" enum:"accepted,published,rejected,cancelled,stale"`
	Reason  string `json:"reason,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Version int    `json:"version,omitempty"`
	Kept    string `json:"kept,omitempty" doc:"A keyed hash of the draft, by which a later publish is known as this session's"`
}

var endWords = map[Status]string{
	Accepted: "Kept the changes as a draft", Published: "Published the changes", Rejected: "Discarded the changes", Cancelled: "Cancelled", Stale: "Went stale",
}

// Apply implements domain.Event.
func (e Ended) Apply(s *State, env domain.Env) {
	what := endWords[e.Status]
	if e.Detail != "" {
		what += ": " + e.Detail
	}
	session := e.edit(s, env, "%s.", what)
	session.moveTo(e.Status, session.Step, e.Reason, e.Detail)
	session.Decided, session.Version, session.Kept = env, e.Version, e.Kept
}
