package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"pawl/domain"
	"pawl/domain/stats"
)

// Kind says what a record reports.
type Kind string

// The kinds of record. A later rating or outcome replaces an earlier one; an empty one removes it.
const (
	Reported Kind = "run"
	Rated    Kind = "rating"
	Resolved Kind = "outcome"
	Cut      Kind = "cut" // retention has removed the text of the oldest packs

	// These belong to no run.
	Searched Kind = "search" // what embedding a real question cost
	Missed   Kind = "gap"    // a question that knowledge did not answer
)

// Record is one entry of the run log. Its fields are what statistics need, and
// outlive an erasure; everything that a person said or is called is in Text.
type Record struct {
	Kind         Kind     `json:"kind"`
	Run          string   `json:"run" doc:"The run's id if that is a UUID, and otherwise a keyed hash of it"`
	Alias        string   `json:"alias,omitempty" doc:"The id of its completion, kept in the same way"`
	Credential   string   `json:"credential,omitempty"`
	Scope        []string `json:"scope,omitempty" doc:"The playbooks that the credential is limited to"`
	At           int64    `json:"at" doc:"Unix milliseconds"`
	Playbook     string   `json:"playbook,omitempty"`
	Version      int      `json:"version,omitempty"`
	HouseVersion int      `json:"house_version,omitempty"`
	Status       string   `json:"status,omitempty"`
	Engine       string   `json:"engine,omitempty"`
	Source       string   `json:"source,omitempty"`
	Person       string   `json:"person,omitempty" doc:"A pseudonym"`
	Conversation string   `json:"conversation,omitempty" doc:"A pseudonym"`
	Rating       Rating   `json:"rating,omitempty"`
	Outcome      Outcome  `json:"outcome,omitempty"`
	Commented    bool     `json:"commented,omitempty" doc:"The run came with a comment"`

	Cost *domain.Money `json:"cost_usd,omitempty"`

	Through uint64 `json:"through,omitempty" doc:"The position that a cut reaches"`

	Topic   string `json:"topic,omitempty"`
	Title   string `json:"title,omitempty" doc:"A keyed hash of the title that a classifier gave a gap"`
	Example bool   `json:"example,omitempty" doc:"Later questions are compared with this one"`

	Key  string `json:"key,omitempty" doc:"The key that the text is sealed under"`
	Size int    `json:"size,omitempty" doc:"How many bytes of sealed text follow the line"`
	Text []byte `json:"-"`
}

// Sealed is the record's text: the whole run as JSON, or a rating's comment.
func (r *Record) Sealed() domain.Sealed { return domain.Sealed{Key: r.Key, Data: r.Text} }

// AppendTo adds the record to a pack: a line of JSON, then the sealed text as it is.
func (r *Record) AppendTo(pack []byte) ([]byte, error) {
	r.Size = len(r.Text)
	line, err := json.Marshal(r)
	pack = slices.Grow(pack, len(line)+1+r.Size)
	return append(append(append(pack, line...), '\n'), r.Text...), err
}

// Next reads the first record of a pack, and says how many bytes it takes.
func Next(pack []byte) (*Record, int, error) {
	line, rest, whole := bytes.Cut(pack, []byte{'\n'})
	record := new(Record)
	switch err := json.Unmarshal(line, record); {
	case err != nil:
		return nil, 0, err
	case !whole || record.Size < 0 || record.Size > len(rest):
		return nil, 0, errors.New("a run record is cut short")
	case !slices.Contains([]Kind{Reported, Rated, Resolved, Cut, Searched, Missed}, record.Kind):
		return nil, 0, errors.New("this version of Pawl does not know the run record " + string(record.Kind))
	}
	record.Text = rest[:record.Size]
	return record, len(line) + 1 + record.Size, nil
}

// Story is the records that stand for one run. Any may be nil: a rating can arrive before its run.
type Story struct {
	Run, Rating, Outcome *Record
}

// With returns the story after one more record. A run's first report stands, and
// a key that is limited to other playbooks has no say in it.
func (s Story) With(r *Record) Story {
	switch r.Kind {
	case Reported:
		if s.Run == nil {
			return Story{Run: r, Rating: r.heeding(s.Rating), Outcome: r.heeding(s.Outcome)}
		}
	case Rated:
		if s.Run.heeding(r) != nil {
			s.Rating = r
		}
	case Resolved:
		if s.Run.heeding(r) != nil {
			s.Outcome = r
		}
	}
	return s
}

func (r *Record) heeding(feedback *Record) *Record {
	if r != nil && feedback != nil && len(feedback.Scope) > 0 && !slices.Contains(feedback.Scope, r.Playbook) {
		return nil
	}
	return feedback
}

// Feedback is the present rating and outcome of a run that has been reported.
func (s Story) Feedback() (Rating, Outcome) {
	rating, outcome := s.Run.Rating, s.Run.Outcome
	if s.Rating != nil {
		rating = s.Rating.Rating
	}
	if s.Outcome != nil {
		outcome = s.Outcome.Outcome
	}
	return rating, outcome
}

// Tally is what the run adds to a win rate.
func (s Story) Tally() stats.Record {
	if s.Run == nil || s.Run.Source != "" {
		return stats.Record{}
	}
	switch rating, outcome := s.Feedback(); {
	case outcome == Win || outcome == "" && rating == Up:
		return stats.Record{Wins: 1, Total: 1}
	case outcome == Loss || rating == Down:
		return stats.Record{Total: 1}
	}
	return stats.Record{}
}

// Interest is how much there is to learn from a run, the most first.
type Interest int

// The interests.
const (
	Unremarkable Interest = iota // an unrated success, or not real use
	Criticised                   // it lost, with a comment
	Lost
	Unfinished // it failed, ran over budget or was blocked
	Won
)

// Interest says why the run could be evidence.
func (s Story) Interest() Interest {
	switch tally := s.Tally(); {
	case s.Run == nil || s.Run.Source != "":
		return Unremarkable
	case tally.Wins > 0:
		return Won
	case tally.Total > 0 && (s.Rating == nil && s.Run.Commented || s.Rating != nil && s.Rating.Size > 0):
		return Criticised
	case tally.Total > 0:
		return Lost
	case s.Run.Status != Succeeded:
		return Unfinished
	}
	return Unremarkable
}

// Voters names who speaks through a run. In the watch on a version each has one
// vote, so that one angry user cannot force a rollback.
func (r *Record) Voters() []string {
	const day = 24 * 60 * 60 * 1000
	var voters []string
	if r.Conversation != "" {
		voters = append(voters, r.Conversation)
	}
	if r.Person != "" {
		voters = append(voters, r.Person+"/"+strconv.FormatInt(r.At/day, 10))
	}
	return voters
}
