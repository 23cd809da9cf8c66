package evaluation

import (
	"cmp"

	"pawl/domain"
	"pawl/domain/model"
	"pawl/domain/scoring"
)

// Searches is what the user's own agent has asked of Pawl for an answer that is under way.
// Any process may serve a search, so it is through the log that the answer's worker learns of it.
type Searches struct {
	Begun, Ended int
	Bill         model.Bill // one that has not ended counts at its ceiling
	Overlay      bool
	Trouble      string
}

// ErrTokenDead refuses a search for an answer that nobody is waiting for.
var ErrTokenDead = domain.Conflict.Errorf("test_ended", "this test token is no longer valid: its answer has been given, or its test has ended")

// Awaits reports whether an answer is still wanted under a claim.
func (s *State) Awaits(slot int, claim model.Claim) bool {
	open, claimed := s.Claims[slot]
	return claimed && s.Stopped == "" && open.Worker == claim.Worker && open.Deadline.Equal(claim.Deadline)
}

// WithSearches completes an agent's answer. If any of its searches failed, it is undecided.
func (s *State) WithSearches(a Answer) Answer {
	searches := s.Searches[a.Slot]
	if a.Overlay = a.Overlay || searches.Overlay; !a.Bill.Estimated || a.Bill != s.Claims[a.Slot].Forfeit() { // which covers them
		a.Bill = a.Bill.Plus(searches.Bill)
	}
	if searches.Trouble != "" || searches.Ended < searches.Begun {
		a.Grade, a.Faults, a.Failed = scoring.Grade{}, nil, true
		a.Trouble = "a search failed: " + cmp.Or(searches.Trouble, "it had not ended when the agent answered")
	}
	return a
}

// BeginSearch counts a search against its answer's reservation, before it is paid for.
type BeginSearch struct {
	SearchBegun
	Claim model.Claim
}

// Decide implements domain.Command.
func (c BeginSearch) Decide(s *State, _ domain.Env) ([]event, error) {
	if !s.Awaits(c.Slot, c.Claim) {
		return nil, ErrTokenDead
	}
	return []event{c.SearchBegun}, nil
}

// SearchBegun records a search that is about to be made.
type SearchBegun struct {
	Slot    int          `json:"slot"`
	Ceiling domain.Money `json:"ceiling_usd"`
}

// Apply implements domain.Event.
func (e SearchBegun) Apply(s *State, _ domain.Env) {
	searches := s.Searches[e.Slot]
	searches.Begun++
	searches.Bill.Cost += e.Ceiling
	s.Searches[e.Slot] = searches
}

// EndSearch records how a search went, unless its answer has been recorded meanwhile.
type EndSearch struct {
	SearchEnded
	Claim model.Claim
}

// Decide implements domain.Command.
func (c EndSearch) Decide(s *State, _ domain.Env) ([]event, error) {
	if !s.Awaits(c.Slot, c.Claim) {
		return nil, ErrTokenDead
	}
	return []event{c.SearchEnded}, nil
}

// SearchEnded records that. It holds nothing of the question.
type SearchEnded struct {
	SearchBegun
	Bill    model.Bill `json:"bill"`
	Overlay bool       `json:"overlay_returned,omitempty"`
	Trouble string     `json:"trouble,omitempty"`
}

// Apply implements domain.Event.
func (e SearchEnded) Apply(s *State, _ domain.Env) {
	searches := s.Searches[e.Slot]
	searches.Ended++
	searches.Bill.Cost -= e.Ceiling
	searches.Bill, searches.Overlay, searches.Trouble = searches.Bill.Plus(e.Bill), searches.Overlay || e.Overlay, cmp.Or(searches.Trouble, e.Trouble)
	s.Searches[e.Slot] = searches
}
