// Package errand is the state machine of one request to a helper. The helper
// may first read its material in groups, a call for each, and may then make one
// more call that writes from what those found.
//
//	requested -> (claimed -> answered)* -> [stopped] -> finished
package errand

import (
	"cmp"
	"maps"

	"pawl/domain"
	"pawl/domain/model"
)

// Machine is one request.
var Machine = domain.NewMachine("errand", map[string]event{
	"requested": Requested{},
	"claimed":   Claimed{},
	"answered":  Answered{},
	"stopped":   Stopped{},
	"finished":  Finished{},
})

type event = domain.Event[State]

// Task is the work that an unfinished request owes.
const Task = "errand"

// Kind is what the helper is asked for.
type Kind string

// The kinds.
const (
	Cases    Kind = "cases"    // test cases for a dataset
	Improve  Kind = "improve"  // suggestions for a playbook
	Verify   Kind = "verify"   // findings on a person's edits
	Revise   Kind = "revise"   // a new text for a skill or a context file
	Classify Kind = "classify" // the causes of bad conversations
	Rehearse Kind = "rehearse" // a draft's answer in a person's chat with it
	Converse Kind = "converse" // one of the Architect's replies
	Index    Kind = "index"    // vectors for a knowledge base's passages
	Draft    Kind = "draft"    // a passage for a topic that a knowledge base lacks
)

// State is how far a request has come.
type State struct {
	Requested
	By       domain.Env
	Claims   map[int]model.Claim // the calls under way, by number
	Outcomes map[int]Outcome
	Bill     model.Bill
	Stopped  string
	Result   *Finished
}

// Clone returns an independent copy.
func (s State) Clone() State {
	s.Claims, s.Outcomes = maps.Clone(s.Claims), maps.Clone(s.Outcomes)
	return s
}

// Due implements domain.Debtor.
func (s *State) Due() []domain.Work {
	if s.Result != nil {
		return nil
	}
	return []domain.Work{{Task: Task, At: s.By.Now}}
}

// Unread is how many groups have ended with nothing to show.
func (s *State) Unread() (unread int) {
	for call, outcome := range s.Outcomes {
		if call < s.Groups && outcome.Reply == nil {
			unread++
		}
	}
	return unread
}

// Claimable lists the calls that may be made now. The first goes alone, so that a bad key costs one call.
func (s *State) Claimable() (calls []int) {
	if s.Stopped != "" || len(s.Outcomes) == 0 && len(s.Claims) > 0 {
		return nil
	}
	for call := range s.Groups {
		_, claimed := s.Claims[call]
		if _, ended := s.Outcomes[call]; !claimed && !ended {
			calls = append(calls, call)
		}
	}
	if s.Writes && len(s.Outcomes) == s.Groups && len(s.Claims) == 0 && (s.Groups == 0 || s.Unread() < s.Groups) {
		return []int{s.Groups}
	}
	if len(s.Outcomes) == 0 {
		return calls[:min(1, len(calls))]
	}
	return calls
}

// Complete reports whether no call is under way and none remains to be made.
func (s *State) Complete() bool { return len(s.Claims) == 0 && len(s.Claimable()) == 0 }

// Trouble says why a complete request has nothing to deliver, or is empty.
func (s *State) Trouble() string {
	switch {
	case s.Stopped != "":
		return s.Stopped
	case s.Groups > 0 && s.Unread() == s.Groups:
		return s.Outcomes[0].Trouble
	}
	return s.Outcomes[s.Groups].Trouble
}

// AnyTrouble is the first reason why any call came to nothing, or is empty.
func (s *State) AnyTrouble() string {
	trouble := s.Stopped
	for call := range s.Groups + 1 {
		trouble = cmp.Or(trouble, s.Outcomes[call].Trouble)
	}
	return trouble
}

// Request asks for a helper.
type Request Requested

// Decide implements domain.Command.
func (c Request) Decide(*State, domain.Env) ([]event, error) { return []event{Requested(c)}, nil }

// Requested records what the helper will be shown, and the price that was agreed.
type Requested struct {
	Kind     Kind          `json:"kind" enum:"cases,converse,improve,verify,revise,classify,rehearse,index,draft"`
	Playbook string        `json:"playbook,omitempty" doc:"Whose budget pays; absent for a skill or a context file"`
	Resource string        `json:"resource,omitempty" doc:"The skill, context file or knowledge base, as KIND/NAME"`
	Dataset  string        `json:"dataset,omitempty"`
	Session  string        `json:"session,omitempty"`
	Model    string        `json:"model"`
	Brief    domain.Sealed `json:"brief" doc:"Sealed under the job's own key, like all that comes of it"`
	Sources  []string      `json:"sources,omitempty" doc:"The keys of the text in the brief. Destroying any of them destroys the job's"`
	Seen     []string      `json:"seen,omitempty" doc:"Keyed hashes of the questions and runs in the brief, which can measure nothing that comes of it"`
	Answers  int           `json:"answers" doc:"How many the brief holds"`
	Tested   bool          `json:"tested,omitempty" doc:"The brief holds results on training cases"`
	Groups   int           `json:"groups"`
	Writes   bool          `json:"writes" doc:"One more call follows those that read the groups"`
	Quote    model.Quote   `json:"quote"`

	Conversation string `json:"conversation,omitempty" doc:"With the Architect. Its key is the job's"`
}

// Apply implements domain.Event.
func (e Requested) Apply(s *State, env domain.Env) {
	*s = State{Requested: e, By: env, Claims: map[int]model.Claim{}, Outcomes: map[int]Outcome{}}
}
