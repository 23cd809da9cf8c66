package playbook

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/model"
	"pawl/domain/screen"
	"pawl/domain/stats"
	"pawl/domain/variant"
)

// idle refuses to start anything while a candidate is in its shadow test.
func (s *State) idle() error {
	if s.Testing != 0 {
		return domain.Conflict.Errorf("test_in_progress", "version %d is in its shadow test, and one candidate is tested at a time", s.Testing)
	}
	return nil
}

// Submit proposes new instructions for the live version. A text that fails the
// screen is recorded as refused; any other becomes a candidate.
type Submit struct {
	Origin       Origin
	Instructions string
	Rationale    string
	Misses       []Miss
	Specifics    []screen.Case // what the text may not copy
	Evaluation   string
}

// Decide implements domain.Command.
func (c Submit) Decide(s *State, _ domain.Env) ([]event, error) {
	live, err := s.Serving(Production)
	if err = cmp.Or(err, s.idle()); err != nil {
		return nil, err
	}
	refusal := screen.Check(screen.Proposal{Current: live.Content.Instructions, Proposed: c.Instructions, MaxBytes: variant.MaxInstructions, Cases: c.Specifics})
	if refusal = cmp.Or(refusal, s.triedBefore(c)); refusal != nil {
		return []event{CandidateRefused{Origin: c.Origin, Code: refusal.Code, Reason: refusal.Reason}}, nil
	}
	text := Text{Number: len(s.Versions) + 1, Origin: c.Origin, Parent: live.Number, Content: live.Content, Rationale: cmp.Or(c.Rationale, "A candidate was submitted.")}
	text.Content.Instructions = c.Instructions
	return []event{CandidateSubmitted{Text: text, Misses: c.Misses, Evaluation: c.Evaluation}}, nil
}

// triedBefore refuses a text that was rolled back. It also keeps the writer from
// sending a loser again, which would only be another roll of the dice.
func (s *State) triedBefore(c Submit) *screen.Refusal {
	words := squeeze(c.Instructions)
	for i := range s.Versions {
		v := &s.Versions[i]
		lost := c.Origin == FromAutopilot && v.Parent == s.Live() && v.Status == Rejected && v.Test.Verdict != comparison.Inconclusive
		if (lost || v.Status == RolledBack) && squeeze(v.Content.Instructions) == words {
			return &screen.Refusal{Code: "tried_before", Reason: fmt.Sprintf("it is the text of version %d, which was %s", v.Number, strings.ReplaceAll(string(v.Status), "_", " "))}
		}
	}
	return nil
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// CandidateRefused records a proposed text that was not worth a test. The text is not kept.
type CandidateRefused struct {
	Origin Origin `json:"origin"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// Apply implements domain.Event.
func (e CandidateRefused) Apply(s *State, _ domain.Env) { s.Refusals = append(s.Refusals, e) }

// CandidateSubmitted records a version that enters its shadow test.
type CandidateSubmitted struct {
	Text
	Misses     []Miss `json:"misses,omitempty"`
	Evaluation string `json:"evaluation"`
}

// Apply implements domain.Event.
func (e CandidateSubmitted) Apply(s *State, env domain.Env) {
	v := s.add(e.Text, fmt.Sprintf("In its shadow test against version %d.", e.Parent), env)
	v.Misses, v.Evaluation, s.Testing = e.Misses, e.Evaluation, e.Number
}

// Test is the result of a shadow test.
type Test struct {
	comparison.Result
	model.Bill
	HeldOut bool   `json:"held_out" doc:"Only held-out cases decided"`
	Trouble string `json:"trouble,omitempty" doc:"What kept answers from being graded"`
}

// Promoted reports whether the version won its shadow test.
func (v *Version) Promoted() bool { return v.Test != nil && v.Test.Verdict == comparison.Better }

// FinishTest promotes or rejects the candidate under test.
type FinishTest struct {
	Evaluation string
	Test       Test
	WinRate    stats.Record
}

// Decide implements domain.Command.
func (c FinishTest) Decide(s *State, env domain.Env) ([]event, error) {
	if s.Testing == 0 || s.version(s.Testing).Evaluation != c.Evaluation {
		return nil, nil
	}
	candidate := s.version(s.Testing)
	outcome := c.Test.Sentence()
	if c.Test.Trouble != "" {
		outcome += " What went wrong: " + c.Test.Trouble + "."
	}
	switch {
	case c.Test.Verdict == comparison.Inconclusive:
	case c.Test.HeldOut:
		outcome += " Only held-out cases decided."
	case candidate.Origin == FromAutopilot:
		outcome += " There are too few samples to hold any out, so the writer had seen them."
	default:
		outcome += " There are too few samples to hold any out, so its writer may have seen them."
	}
	if c.Test.Verdict != comparison.Better {
		return []event{CandidateRejected{Version: candidate.Number, Test: c.Test, Outcome: "Rejected. " + outcome}}, nil
	}
	events := []event{CandidatePromoted{Version: candidate.Number, Test: c.Test}}
	if len(s.Environments[Production].Guards) > 0 {
		return append(events, s.hold(Production, candidate.Number, outcome)...), nil
	}
	live := VersionWentLive{Version: candidate.Number, Outcome: "Promoted. " + outcome, Watch: s.watch(candidate.Number, s.line(c.WinRate), true, env.Now)}
	events = append(events, s.replace(live, "which was proved better")...)
	return append(append(events, s.moveAll(candidate.Number, "", s.inStep)...), s.point(Production, candidate.Number)), nil
}

// CandidatePromoted records that a candidate was proved better.
type CandidatePromoted struct {
	Version int  `json:"version"`
	Test    Test `json:"comparison"`
}

// Apply implements domain.Event.
func (e CandidatePromoted) Apply(s *State, _ domain.Env) {
	v := s.version(e.Version)
	v.Test, v.Clean = &e.Test, e.Test.Candidate.Misses == 0
}

// CandidateRejected records that a candidate was not proved better.
type CandidateRejected struct {
	Version int    `json:"version"`
	Outcome string `json:"outcome"`
	Test    Test   `json:"comparison"`
}

// Apply implements domain.Event.
func (e CandidateRejected) Apply(s *State, _ domain.Env) {
	s.mark(e.Version, Rejected, e.Outcome)
	s.version(e.Version).Test = &e.Test
	if e.Test.Incumbent.Misses > 0 {
		s.version(s.Live()).Clean = false
	}
}
