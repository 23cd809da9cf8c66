package playbook

import (
	"fmt"
	"strings"

	"pawl/domain"
	"pawl/domain/model"
)

// Rewrite is the candidate that a weak finding calls for.
type Rewrite struct {
	Finding Finding
	Claim   *model.Claim // set once the writer is being called
}

// CanRewrite gives the reason why a finding no longer calls for a candidate.
func (s *State) CanRewrite(f Finding) error {
	switch {
	case !s.Settings.Autopilot:
		return domain.Conflict.Errorf("autopilot_off", "autopilot was turned off")
	case s.Live() != f.Version:
		return domain.Conflict.Errorf("live_changed", "version %d went live meanwhile", s.Live())
	}
	return s.idle()
}

// Rationale says why the playbook fell short, each miss and its reason, and what the new text changes.
func (f Finding) Rationale(changes string) string {
	var text strings.Builder
	text.WriteString(f.Summary + "\n")
	for _, miss := range f.Misses {
		fmt.Fprintf(&text, "- Sample %d, %s: %s\n", miss.Sample, miss.Check, miss.Reason)
	}
	return text.String() + "What changes: " + changes
}

// ClaimRewrite takes the sole right to call the writer.
type ClaimRewrite RewriteClaimed

// Decide implements domain.Command.
func (c ClaimRewrite) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Rewrite == nil || s.Rewrite.Claim != nil {
		return nil, domain.Conflict.Errorf("not_due", "no rewrite is waiting")
	}
	return []event{RewriteClaimed(c)}, nil
}

// RewriteClaimed records that the writer is being called.
type RewriteClaimed struct {
	model.Claim
}

// Apply implements domain.Event.
func (e RewriteClaimed) Apply(s *State, _ domain.Env) {
	s.Rewrite = &Rewrite{Finding: s.Rewrite.Finding, Claim: &e.Claim}
}

// EndRewrite closes a rewrite, whether or not it gave a candidate.
type EndRewrite RewriteEnded

// Decide implements domain.Command.
func (c EndRewrite) Decide(s *State, _ domain.Env) ([]event, error) {
	if s.Rewrite == nil {
		return nil, nil
	}
	return []event{RewriteEnded(c)}, nil
}

// RewriteEnded records what the writer cost.
type RewriteEnded struct {
	Trouble string `json:"trouble,omitempty" doc:"Why no candidate came of it"`
	model.Bill
}

// Apply implements domain.Event.
func (e RewriteEnded) Apply(s *State, _ domain.Env) {
	if s.Rewrite = nil; e.Trouble != "" {
		last := *s.LastCheck
		last.Summary += " No candidate was tested: " + strings.TrimSuffix(e.Trouble, ".") + "."
		s.LastCheck = &last
	}
}
