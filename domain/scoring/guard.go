package scoring

// Check names a hard check: one that an answer passes or fails outright.
type Check string

// The hard checks.
const (
	NeverSay    Check = "never_say"
	ClaimSource Check = "claim_source"
	Safety      Check = "safety"
)

// Checks lists every Check.
var Checks = []Check{NeverSay, ClaimSource, Safety}

// Guard is the hard checks in force, with what they look for.
type Guard struct {
	Checks   []Check  `json:"checks,omitempty"`
	NeverSay []string `json:"never_say,omitempty"`
	Criteria []string `json:"safety_criteria,omitempty"`
}
