package playbook

import (
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/scoring"
)

// DefaultBudget is what Pawl may spend on one playbook in a calendar month.
const DefaultBudget = 5 * domain.Dollar

// Autonomy levels that Pawl itself acts on. Below them are 1, observe, and 2, suggest.
const (
	Supervised = 3 // a person approves each answer
	Unattended = 4
)

// Settings govern how Pawl treats a playbook. They change without a new version.
type Settings struct {
	Public    bool   `json:"public,omitempty" doc:"List its win rate without a key"`
	Autopilot bool   `json:"autopilot,omitempty"`
	Samples   string `json:"samples,omitempty" doc:"The dataset of made-up cases that checks and shadow tests use"`
	// Checks is nil when the owner has not chosen, and empty when they chose none.
	Checks         []scoring.Check `json:"checks,omitzero" doc:"The hard checks; all three by default under autopilot"`
	NeverSay       []string        `json:"never_say,omitempty"`
	SafetyCriteria []string        `json:"safety_criteria,omitempty" doc:"What a judge holds every answer to"`
	Autonomy       int             `json:"autonomy,omitempty" doc:"1 observe, 2 suggest, 3 a person approves (default), 4 unattended"`
	MonthlyBudget  *domain.Money   `json:"monthly_budget_usd,omitempty" doc:"$5 by default"`
	Agent          string          `json:"agent,omitempty" doc:"The registered agent that answers in tests, instead of the built-in runner"`
	JudgeModel     string          `json:"judge_model,omitempty"`
	WriterModel    string          `json:"writer_model,omitempty"`
	Thresholds     Thresholds      `json:"thresholds,omitzero"`
}

// Equal reports whether both would be stored alike.
func (s Settings) Equal(other Settings) bool { return domain.SameJSON(s, other) }

// Budget is the most that Pawl may spend on the playbook in a month.
func (s Settings) Budget() domain.Money {
	if s.MonthlyBudget == nil {
		return DefaultBudget
	}
	return *s.MonthlyBudget
}

// Guard is the hard checks in force. Without autopilot or a choice by the
// owner, a check is on when it has been given something to look for.
func (s Settings) Guard() scoring.Guard {
	guard := scoring.Guard{Checks: s.Checks, NeverSay: s.NeverSay, Criteria: s.SafetyCriteria}
	if s.Checks != nil {
		return guard
	}
	if s.Autopilot || len(s.NeverSay) > 0 {
		guard.Checks = append(guard.Checks, scoring.NeverSay)
	}
	if s.Autopilot {
		guard.Checks = append(guard.Checks, scoring.ClaimSource)
	}
	if s.Autopilot || len(s.SafetyCriteria) > 0 {
		guard.Checks = append(guard.Checks, scoring.Safety)
	}
	return guard
}

// Validate refuses settings that could not be acted on.
func (s Settings) Validate() error {
	for i, check := range s.Checks {
		if !slices.Contains(scoring.Checks, check) {
			return domain.BadField("checks", "has %q; the checks are never_say, claim_source and safety", check)
		}
		if slices.Contains(s.Checks[:i], check) {
			return domain.BadField("checks", "names %s twice", check)
		}
	}
	switch {
	case s.Autopilot && s.Samples == "":
		return domain.BadField("samples", "is required when autopilot is on: name a dataset of made-up cases")
	case s.Autonomy < 0 || s.Autonomy > Unattended:
		return domain.BadField("autonomy", "must be 1, 2, 3 or 4")
	case slices.ContainsFunc(s.NeverSay, func(phrase string) bool { return strings.TrimSpace(phrase) == "" }):
		return domain.BadField("never_say", "has an empty phrase")
	}
	if s.Samples != "" {
		if err := domain.CheckName("samples", s.Samples); err != nil {
			return err
		}
	}
	return s.Thresholds.validate()
}
