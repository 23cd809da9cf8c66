package handlers

import (
	"cmp"
	"errors"
	"sync"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/knowledge"
	"pawl/domain/run"
	"pawl/domain/scoring/words"
	"pawl/domain/topic"
	"pawl/eventstore"
)

// Gap is an answer that was put down to missing or outdated knowledge.
type Gap struct {
	Question string
	Run      string // its id
	Key      string // that the run's text is sealed under, as in domain.Sealed
	Title    string // of its topic
}

// gapText is the sealed part of a gap's record.
type gapText struct {
	Question string           `json:"question"`
	Run      string           `json:"run,omitempty"`
	Title    string           `json:"title,omitempty"`
	Model    string           `json:"model,omitempty"`
	Vector   knowledge.Vector `json:"vector,omitempty"`
}

func (g gapText) example(topicID, key string) topic.Example {
	return topic.Example{Topic: topicID, Key: key, Words: topic.Hashed(knowledge.Keywords(g.Question)), Model: g.Model, Vector: g.Vector}
}

// sorter is this process's knowledge of a playbook's topics. No projection can
// hold it, since it comes from opening sealed text.
type sorter struct {
	sync.Mutex
	topic.Sorter
	read int64 // the last of the stored examples that it has learned
}

// sorter returns a playbook's sorter, locked and up to date.
func (tx *Tx) sorter(name string) (*sorter, error) {
	held, _ := tx.service.sorters.LoadOrStore(tx.book(name), new(sorter))
	s := held.(*sorter)
	s.Lock()
	examples, err := tx.service.Runs.Examples(tx.ctx, tx.book(name), s.read, topic.MaxExamples)
	for _, gap := range examples {
		var text gapText
		if err := tx.unsealValue(gap.Sealed(), &text); err == nil {
			s.Learn(text.example(gap.Topic, gap.Key))
		} else if !errors.Is(err, domain.ErrErased) {
			return s, err
		}
		s.read = gap.Seq
	}
	return s, err
}

// place gathers a gap's record, in the topic that it names, or else in that of the
// most similar question, or else in a new one. alike is the cosine that makes two vectors similar.
func (tx *Tx) place(record *run.Record, text gapText, key *eventstore.Key, alike float64) (err error) {
	s, err := tx.sorter(record.Playbook)
	defer s.Unlock()
	sealed := SealValue(key, text)
	asked := text.example(record.Topic, sealed.Key)
	for asked.Topic == "" && err == nil {
		nearest, found := s.Nearest(func(e topic.Example) float64 {
			if asked.Vector != nil && e.Model == asked.Model && len(e.Vector) == len(asked.Vector) {
				return text.Vector.Cosine(e.Vector) / alike
			}
			return asked.Likeness(e)
		})
		if !found {
			asked.Topic = cmp.Or(record.Title, record.Run)
		} else if _, err = tx.keyOf(domain.Sealed{Key: nearest.Key}); errors.Is(err, domain.ErrErased) {
			s.Forget(nearest.Key)
			err = nil
		} else {
			asked.Topic = nearest.Topic
		}
	}
	if err != nil {
		return err
	}
	record.Kind, record.At, record.Credential = run.Missed, tx.env.Now.UnixMilli(), tx.Caller.Key.ID
	record.Topic, record.Key, record.Text = asked.Topic, sealed.Key, sealed.Data
	record.Example = !tx.DryRun && s.Learn(asked)
	tx.records, err = record.AppendTo(tx.records)
	return err
}

// noteSearch records a real question that found nothing close, and returns its topic.
func (tx *Tx) noteSearch(name, question string, found calls.Found, key *eventstore.Key) (string, error) {
	text, record := gapText{Question: question, Vector: found.Vector}, &run.Record{Run: tx.newID(), Playbook: name}
	if found.Vector != nil {
		text.Model = found.By.Profile.Identity()
	}
	// Two questions on one subject are more alike than a question and its answer.
	err := tx.place(record, text, key, found.By.Close+(1-found.By.Close)/5)
	return record.Topic, err
}

// noteGaps records the gaps that a classifier found, and returns the topic of each: empty if its run has been erased.
// A run counts once, however often it is noted.
func (tx *Tx) noteGaps(playbook string, gaps []Gap) (topicIDs []string, err error) {
	if err := tx.service.syncRuns(tx.ctx); err != nil {
		return nil, err
	}
	topicIDs, titled := make([]string, len(gaps)), map[string]string{}
	for i, gap := range gaps {
		key, err := tx.keyOf(domain.Sealed{Key: gap.Key})
		if errors.Is(err, domain.ErrErased) {
			continue
		}
		record := &run.Record{Run: tx.pseudonyms().Digest("gap", gap.Run), Playbook: playbook}
		if title := words.Bare(words.Fold(gap.Title)); title != "" {
			record.Title = tx.pseudonyms().Digest("topic", title)
		}
		known, failure := tx.service.Runs.TopicOf(tx.ctx, tx.book(playbook), record.Run, record.Title)
		if err = cmp.Or(err, failure); err == nil {
			record.Topic = cmp.Or(known, titled[record.Title])
			err = tx.place(record, gapText{Question: knowledge.Clip(gap.Question, knowledge.MaxQuery), Run: gap.Run, Title: gap.Title}, key, 0)
		}
		if err != nil {
			return nil, err
		}
		if topicIDs[i] = record.Topic; record.Title != "" {
			titled[record.Title] = cmp.Or(titled[record.Title], record.Topic)
		}
	}
	return topicIDs, nil
}
