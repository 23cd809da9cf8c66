package handlers

import (
	"fmt"
	"slices"

	"pawl/calls"
	"pawl/domain/dataset"
	"pawl/domain/run"
	"pawl/domain/session"
	"pawl/domain/topic"
)

// pinnedRun is a conversation of a session's evidence that can still be read.
type pinnedRun struct {
	run.Run
	key   string
	story run.Story
	good  bool
}

func (s sitting) pinnedRuns() (pinned []pinnedRun, err error) {
	if err := s.tx.service.waitForRuns(s.tx.ctx, 0); err != nil {
		return nil, err
	}
	for _, key := range s.Pin.Runs {
		story, err := s.tx.service.Runs.Story(s.tx.ctx, s.tx.Caller.Workspace, key)
		var stored StoredRun
		if story.Run != nil {
			stored, err = s.tx.readRun(story)
		}
		if err != nil {
			return nil, err
		}
		if story.Run != nil && !stored.Erased {
			pinned = append(pinned, pinnedRun{stored.Run, key, story, slices.Contains(s.Pin.Good, key)})
		}
	}
	return pinned, nil
}

// draw divides the pinned questions for one attempt. It depends on nothing that can change, but for erasures.
func (s sitting) draw(attempt int) (dataset.Division, error) {
	return s.tx.drawFor(s.Pin, s.tx.errand(s.Job(session.Classify, 0).ID).state().Seen, s.ID, attempt)
}

func (tx *Tx) drawFor(pin session.Pin, seen []string, id string, attempt int) (dataset.Division, error) {
	set := *tx.dataset(pin.Dataset).state()
	set.Draw.Share = pin.Share
	return set.Divide(pin.DatasetVersion, tx.unseal, seen, fmt.Sprint(id, "/", attempt, "/"))
}

// lessons gathers what an attempt's writer may read: the playbook's problems, and its own training questions.
func (s sitting) lessons(division dataset.Division) (*dossier, error) {
	d := new(dossier)
	pinned, err := s.pinnedRuns()
	for _, r := range pinned {
		if r.good || s.Understanding.Classes[r.key].Teaches() {
			s.tx.addRun(d, r.story, r.Run)
			d.items[len(d.items)-1].Good = r.good
		}
	}
	if id := s.Job(session.Baseline, 0).ID; id != "" && err == nil {
		err = s.tx.gatherTests(d, s.tx.evaluation(id).state(), 0, division.Training)
	}
	return d, err
}

// fileTopics puts the conversations that missed knowledge in their topics. Those of a topic that a document has covered since are no longer missing.
func (s sitting) fileTopics(u *session.Understanding, pinned []pinnedRun, diagnoses map[string]calls.Diagnosis) error {
	pinned = slices.DeleteFunc(slices.Clone(pinned), func(r pinnedRun) bool { return u.Classes[r.key] != session.MissingKnowledge })
	gaps := make([]Gap, len(pinned))
	for i, r := range pinned {
		question, _, _ := r.Input.Question()
		gaps[i] = Gap{Question: question, Run: r.ID, Key: r.story.Run.Key, Title: diagnoses[r.key].Topic}
	}
	ids, err := s.tx.noteGaps(s.name, gaps)
	u.Topics = map[string]string{}
	for i, id := range ids {
		if u.Topics[pinned[i].key] = id; s.tx.topicStanding(s.name, id).Status == topic.Covered {
			u.Classes[pinned[i].key], u.Topics[pinned[i].key] = session.Covered, ""
		}
	}
	return err
}
