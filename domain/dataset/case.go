package dataset

import (
	"pawl/domain"
	"pawl/domain/scoring"
)

// Limits of one import.
const (
	MaxImportBytes = 100 << 20
	MaxImportCases = 100_000
)

// Split is the side of a dataset that a case is on.
type Split string

// The two sides. A helper may learn from Train; Holdout only ever decides.
const (
	Train   Split = "train"
	Holdout Split = "holdout"
)

// Case is one test question, with what a good answer must satisfy.
type Case struct {
	Input   string            `json:"input"`
	History []domain.Message  `json:"history,omitempty" doc:"Earlier turns"`
	Vars    map[string]string `json:"vars,omitempty"`
	scoring.Expectation
	Tags     []string `json:"tags,omitempty"`
	Note     string   `json:"note,omitempty"`
	MustPass bool     `json:"must_pass,omitempty"`
	Run      string   `json:"run,omitempty" doc:"The run that it came from"`
	// Split is drawn on import unless the file gives it, as an export does.
	Split Split `json:"split,omitempty" enum:"train,holdout"`
}
