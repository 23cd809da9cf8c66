package evaluation

import (
	"slices"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/scoring"
)

// Question is what a person or a suite wants to know. Autopilot's own checks and shadow tests have none.
type Question string

// The questions.
const (
	Verdict    Question = "verdict"    // what changed, with differences asked again
	Promote    Question = "promote"    // only whether the candidate is proved better
	Steadiness Question = "steadiness" // how one version varies, asked everything twice
	Baseline   Question = "baseline"   // how one version answers, for a session to learn from
)

// Plan fixes everything that the result depends on.
type Plan struct {
	Playbook       string           `json:"playbook"`
	Question       Question         `json:"question,omitempty" enum:"verdict,promote,steadiness,baseline" doc:"Absent in a check or a shadow test"`
	Suite          string           `json:"suite,omitempty"`
	Versions       []int            `json:"versions" doc:"The incumbent, then the candidate if there is one"`
	HouseVersion   int              `json:"house_version,omitempty" doc:"Of the house playbook that they add to, if they do"`
	Bound          []map[string]int `json:"bound,omitempty" doc:"For each of them, the versions of its skills, context files and knowledge bases"`
	Dataset        string           `json:"dataset"`
	DatasetVersion int              `json:"dataset_version"`
	Rounds         []int            `json:"rounds" doc:"The case number of each round, in the order that results are taken"`
	MustPass       []int            `json:"must_pass,omitempty" doc:"Case numbers, ascending"`
	LeftOut        int              `json:"left_out,omitempty" doc:"Cases with nothing to grade an answer by"`
	HeldOut        bool             `json:"held_out" doc:"Whether the samples are split into those that teach and those that decide"`
	Mode           scoring.Mode     `json:"grade"`
	Guard          scoring.Guard    `json:"guard"`
	Rule           comparison.Rule  `json:"rule,omitzero"`
	Judge          string           `json:"judge_model,omitempty"`
	Agent          string           `json:"agent,omitempty" doc:"The registered agent that answers, instead of the built-in runner"`
	Baseline       string           `json:"baseline,omitempty" doc:"A hash of the incumbent and the scoring. Answers may be reused where it is the same"`
	Tryout
}

// Tryout is the rest of the plan when what is tested is not published: suggestions, or a proposed skill or context file.
type Tryout struct {
	Session   string         `json:"session,omitempty"`
	Labels    []string       `json:"labels,omitempty" doc:"Each side's base, and what it carries"`
	Variants  *domain.Sealed `json:"variants,omitempty" doc:"The content of the sides, under the job's own key"`
	Sources   []string       `json:"sources,omitempty" doc:"The keys of the text in them. Destroying any of them destroys the job's"`
	Draft     *Draft         `json:"knowledge_draft,omitempty"`
	Aside     *Aside         `json:"aside,omitempty"`
	Quiet     bool           `json:"quiet,omitempty" doc:"It sends nothing to the review queue"`
	LikeSuite string         `json:"like_suite,omitempty" doc:"The suite whose dataset it uses, and whose history it is not in"`
	SuiteAt   uint64         `json:"suite_position,omitempty" doc:"The position at which that suite's threshold is read"`
}

// Aside lists the cases that are answered, and decide nothing. Their numbers ascend.
type Aside struct {
	Training []int `json:"training,omitempty"`
	Excluded []int `json:"excluded,omitempty"`
}

// The parts that a case can have where only some decide.
const (
	HeldOut  = "held_out"
	Training = "training"
	Excluded = "excluded"
)

// Part names a case's part, or is empty if all cases decide.
func (p Plan) Part(caseNumber int) string {
	switch {
	case p.Aside == nil:
		return ""
	case among(p.Aside.Training, caseNumber):
		return Training
	case among(p.Aside.Excluded, caseNumber):
		return Excluded
	}
	return HeldOut
}

// DecidingCases is how many different cases count in the verdict.
func (p Plan) DecidingCases() int {
	return len(slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(p.Rounds), p.aside)))))
}

func (p Plan) aside(caseNumber int) bool { return p.Aside != nil && p.Part(caseNumber) != HeldOut }

// Deciding is how many rounds of the first pass count in the verdict.
func (p Plan) Deciding() int { return len(slices.DeleteFunc(slices.Clone(p.Rounds), p.aside)) }

// Compares reports whether there are two sides.
func (p Plan) Compares() bool { return len(p.Versions) == 2 }

// Checks reports whether this is autopilot's check of the live version.
func (p Plan) Checks() bool { return !p.Compares() && !p.Ordinary() }

// Ordinary reports whether this is a person's or a suite's test. Only those keep their answers.
func (p Plan) Ordinary() bool { return p.Question != "" }

// Slots is how many answers the first pass asks for.
func (p Plan) Slots() int { return len(p.Rounds) * len(p.Versions) }

func (p Plan) stopsEarly() bool { return p.Compares() && (!p.Ordinary() || p.Question == Promote) }

func (p Plan) mustPass(caseNumber int) bool { return among(p.MustPass, caseNumber) }

func among(ascending []int, number int) bool {
	_, found := slices.BinarySearch(ascending, number)
	return found
}
