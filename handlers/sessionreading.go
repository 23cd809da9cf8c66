package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/advice"
	"pawl/domain/dataset"
	"pawl/domain/evaluation"
	"pawl/domain/evidence"
	"pawl/domain/session"
	"pawl/domain/suggestion"
	"pawl/domain/topic"
)

// Understanding is how a session sorted its evidence.
type Understanding struct {
	Summary     string                `json:"summary"`
	Counts      map[session.Class]int `json:"conversations" doc:"By class: playbook, knowledge, covered, not_a_problem and unclassified"`
	FailedTests int                   `json:"failed_tests" doc:"Training questions that the playbook fails. They count as its problems"`
	Topics      []SessionTopic        `json:"topics"`
	Trouble     string                `json:"trouble,omitempty"`
}

// SessionTopic is some knowledge that conversations missed.
type SessionTopic struct {
	ID            string         `json:"id"`
	Title         string         `json:"title" doc:"Empty if it has been erased"`
	Conversations int            `json:"conversations"`
	Later         bool           `json:"later,omitempty"`
	Status        topic.Status   `json:"status" enum:"open,covered,dismissed"`
	CoveredBy     topic.Cover    `json:"covered_by,omitzero"`
	Draft         *DraftStanding `json:"draft,omitempty"`
}

func (s sitting) describeUnderstanding() (*Understanding, error) {
	if s.Understanding == nil {
		return nil, nil
	}
	counts := s.Understanding.Count()
	u := &Understanding{Counts: counts, FailedTests: s.Understanding.FailedTests, Topics: []SessionTopic{}, Trouble: s.Understanding.Trouble}
	diagnoses, err := s.tx.diagnoses(s.tx.errand(s.Job(session.Classify, 0).ID).state())
	for _, id := range s.Topics() {
		standing := s.tx.topicStanding(s.name, id)
		draft, failure := s.tx.draftStanding(s.name, id)
		topic := SessionTopic{ID: id, Later: slices.Contains(s.Later, id), Status: standing.Status, CoveredBy: standing.Cover, Draft: draft}
		err = cmp.Or(err, failure)
		for _, key := range s.Pin.Runs {
			if s.Understanding.Topics[key] == id {
				topic.Title, topic.Conversations = cmp.Or(topic.Title, diagnoses[key].Topic), topic.Conversations+1
			}
		}
		u.Topics = append(u.Topics, topic)
	}
	slices.SortStableFunc(u.Topics, func(a, b SessionTopic) int { return b.Conversations - a.Conversations })
	var found []string
	for _, part := range []struct {
		n          int
		noun, rest string
	}{
		{counts[session.PlaybookProblem], "conversation", " where the playbook is at fault"},
		{u.FailedTests, "training question", " that it fails"},
		{counts[session.MissingKnowledge], "conversation", " missing knowledge, on " + domain.Count(len(u.Topics), "topic")},
		{counts[session.Covered], "conversation", " that a document has covered since"},
		{counts[session.Unclassified], "conversation", " that could not be sorted"},
	} {
		if part.n > 0 {
			found = append(found, domain.Count(part.n, part.noun)+part.rest)
		}
	}
	u.Summary = "Found " + cmp.Or(strings.Join(found, "; "), "no problem in the pinned conversations and questions") + "."
	return u, err
}

// Conversation is one piece of a session's evidence, and what it was put down to.
type Conversation struct {
	evidence.Item
	Class session.Class `json:"class" enum:"playbook,knowledge,covered,not_a_problem,unclassified"`
	Cause string        `json:"cause,omitempty"`
	Topic string        `json:"topic_id,omitempty"`
}

// SessionPage asks for part of one of a session's lists.
type SessionPage struct {
	SessionRef
	Paging
	Round int `query:"round" doc:"The attempt; by default the latest, or the first"`
}

func (s sitting) round(asked int) (int, error) {
	if asked < 0 || asked > max(1, len(s.Attempts)) {
		return 0, domain.NotFound.Errorf("attempt_not_found", "the session has no attempt %d", asked)
	}
	return cmp.Or(asked, len(s.Attempts), 1), nil
}

// ListSessionEvidence reads what a session pinned.
var ListSessionEvidence = define(Spec{
	Name: "list_session_evidence", Route: "GET /v1/playbooks/{name}/improvements/{id}/evidence", Needs: access.Read, Also: withRuns,
	Summary: "List the session's pinned conversations with their causes, and then the training questions that the playbook fails",
}, func(tx *Tx, in *SessionPage) (page Page[Conversation], err error) {
	s, err := tx.sitting(in.SessionRef)
	if err != nil {
		return page, err
	}
	var d dossier
	pinned, err := s.pinnedRuns()
	round, noRound := s.round(in.Round)
	diagnoses, failure := tx.diagnoses(tx.errand(s.Job(session.Classify, 0).ID).state())
	if err = cmp.Or(err, noRound, failure); err != nil {
		return page, err
	}
	for _, r := range pinned {
		tx.addRun(&d, r.story, r.Run)
	}
	if id := s.Job(session.Baseline, 0).ID; id != "" && tx.mayUseChosen(s.Pin.Dataset) == nil {
		division, failure := s.draw(round)
		err = cmp.Or(failure, tx.gatherTests(&d, tx.evaluation(id).state(), 0, division.Training))
	}
	var all []Conversation
	sorted := cmp.Or(s.Understanding, new(session.Understanding))
	for i, item := range evidence.Gather(d.items) {
		c := Conversation{Item: item, Class: session.PlaybookProblem}
		if i < len(pinned) {
			key := pinned[i].key
			c.Class, c.Cause, c.Topic = cmp.Or(sorted.Classes[key], session.Unclassified), diagnoses[key].Cause, sorted.Topics[key]
		}
		all = append(all, c)
	}
	page, failure = cut(all, in.Paging)
	return page, cmp.Or(err, failure)
})

// PinnedQuestion is a pinned case, and its part in one attempt.
type PinnedQuestion struct {
	dataset.Numbered
	Part string `json:"part" enum:"held_out,training,excluded"`
}

// ListSessionQuestions reads the pinned questions.
var ListSessionQuestions = define(Spec{
	Name: "list_session_questions", Route: "GET /v1/playbooks/{name}/improvements/{id}/questions", Needs: access.Read, Also: withRuns,
	Summary: "List the session's pinned questions, marked as training or held out in one attempt",
}, func(tx *Tx, in *SessionPage) (page Page[PinnedQuestion], err error) {
	s, err := tx.sitting(in.SessionRef)
	after, badCursor := in.number()
	if err = cmp.Or(err, badCursor); err != nil {
		return page, err
	}
	round, err := s.round(in.Round)
	division, failure := s.draw(round)
	cases, unread := tx.dataset(s.Pin.Dataset).state().Cases(dataset.Span{Version: s.Pin.DatasetVersion, After: after, Limit: in.size() + 1}, tx.unseal)
	var questions []PinnedQuestion
	for _, c := range cases {
		q := PinnedQuestion{Numbered: c, Part: evaluation.Training}
		if _, held := slices.BinarySearch(division.HeldOut, c.Number); held {
			q.Part = evaluation.HeldOut
		} else if !c.Gradable() || slices.Contains(division.Excluded, c.Number) {
			q.Part = evaluation.Excluded
		}
		q.Split = "" // the dataset's own side means nothing here
		questions = append(questions, q)
	}
	return pageOf(questions, in.Paging, func(last PinnedQuestion) string { return fmt.Sprint(last.Number) }), cmp.Or(tx.mayUseChosen(s.Pin.Dataset), err, failure, unread)
})

// Hunk is one of a session's changes.
type Hunk struct {
	ID     int  `json:"id"`
	Chosen bool `json:"selected" doc:"It is to be tested, or was"`
	Edited bool `json:"edited,omitempty" doc:"It is in a person's wording"`
	ProposedChange
	Original    string `json:"helper_text,omitempty" doc:"The helper's wording, if it is edited"`
	Unavailable bool   `json:"unavailable,omitempty" doc:"It was in the waiting batch, and other suggestions have replaced it"`
}

// SessionChanges is an attempt's changes.
type SessionChanges struct {
	Page[Hunk]
	Round   int              `json:"round"`
	Refused []advice.Refused `json:"refused,omitempty" doc:"What the helper tried that could not be recorded"`
	Erased  bool             `json:"erased,omitempty"`
}

// ListSessionChanges reads an attempt's changes.
var ListSessionChanges = define(Spec{
	Name: "list_session_changes", Route: "GET /v1/playbooks/{name}/improvements/{id}/changes", Needs: access.Read, Also: withRuns,
	Summary: "List an attempt's changes as they are to be tested, or were, with the proposals that were refused",
}, func(tx *Tx, in *SessionPage) (list SessionChanges, err error) {
	s, err := tx.sitting(in.SessionRef)
	if list.Items = []Hunk{}; err != nil || len(s.Attempts) == 0 {
		return list, err
	}
	if list.Round, err = s.round(in.Round); err != nil {
		return list, err
	}
	request, hunks := s.Job(session.Write, list.Round).ID, s.Attempts[list.Round-1].Hunks
	report, _ := tx.report(tx.errand(request).state()) // changes gives the same error
	changes, err := s.changes(list.Round, hunks)
	if list.Refused, list.Erased = report.Refused, errors.Is(err, errErasedChanges); list.Erased {
		return list, nil
	}
	instructions, batch := s.base().Instructions, tx.suggestions(in.Name).state()
	for i, c := range changes {
		hunk := Hunk{ID: hunks[i].ID, Chosen: hunks[i].Chosen, Edited: hunks[i].Wording != nil, ProposedChange: tx.describeChange(in.Name, c, instructions, false)}
		if hunk.Edited {
			_, hunk.Original = report.Suggestions[hunks[i].Index].Texts()
		}
		for _, item := range batch.Where(func(item suggestion.Item) bool { return item.Request == request && item.Index == hunks[i].Index }) {
			hunk.Unavailable = item.Status == suggestion.Replaced && s.Selected == list.Round
		}
		list.Items = append(list.Items, hunk)
	}
	return list, err
})
