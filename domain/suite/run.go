package suite

import (
	"slices"
	"time"

	"pawl/domain"
	"pawl/domain/comparison"
)

// Trigger is why a suite runs.
type Trigger string

// The triggers.
const (
	ByHand     Trigger = "manual"
	OnSchedule Trigger = "schedule"
	OnPublish  Trigger = "publish"
	AsGuard    Trigger = "guard"
	OnChange   Trigger = "change"
)

// Request is what a run compares.
type Request struct {
	Trigger   Trigger `json:"trigger" enum:"manual,schedule,publish,guard,change"`
	Incumbent int     `json:"incumbent"`
	Candidate int     `json:"candidate"`
	Changed   string  `json:"changed,omitempty" doc:"The skill, context file or knowledge base whose earlier text the incumbent is given"`
	Earlier   int     `json:"changed_from,omitempty" doc:"The version of that text"`
}

func (r Request) sameWork(other Request) bool {
	r.Trigger = other.Trigger
	return r == other
}

// Run is one run of a suite.
type Run struct {
	Comparison string `json:"comparison,omitempty" doc:"Absent if it could not start"`
	Request
	Basis     string    `json:"basis" doc:"A hash of the two versions, the dataset's version, the scoring and the threshold"`
	Threshold Threshold `json:"threshold"`
	At        time.Time `json:"at"`
	Judgement
}

// Judgement is how a run stands, and why.
type Judgement struct {
	Status    Status `json:"status" enum:"running,passed,failed,inconclusive"`
	Reason    string `json:"reason,omitempty"`
	Overruled bool   `json:"overruled,omitempty" doc:"It passes only because a person overruled a grade"`
}

// Latest returns the newest run on a basis.
func (s Suite) Latest(basis string) (Run, bool) {
	for _, run := range slices.Backward(s.History) {
		if run.Basis == basis {
			return run, true
		}
	}
	return Run{}, false
}

// Ask has a suite owe a run, unless it already owes the same comparison.
type Ask Requested

// Decide implements domain.Command.
func (c Ask) Decide(s *State, _ domain.Env) ([]event, error) {
	suite, err := s.Find(c.Name)
	if err != nil || slices.ContainsFunc(suite.Owed, c.sameWork) {
		return nil, err
	}
	return []event{Requested(c)}, nil
}

// Requested records that a run is owed.
type Requested struct {
	Name string `json:"suite"`
	Request
}

// Apply implements domain.Event.
func (e Requested) Apply(s *State, _ domain.Env) {
	suite := s.Suites[e.Name]
	suite.Owed = append(slices.Clip(suite.Owed), e.Request)
	s.Suites[e.Name] = suite
}

// Start records a run: one that is under way or, given Trouble, one that could not start.
type Start struct {
	Name, Comparison, Basis, Trouble string
	Request
}

// Decide implements domain.Command.
func (c Start) Decide(s *State, env domain.Env) ([]event, error) {
	suite, err := s.Find(c.Name)
	started := Started{Name: c.Name, Next: suite.Next,
		Comparison: c.Comparison, Request: c.Request, Basis: c.Basis, Threshold: suite.Threshold, At: env.Now, Status: Running}
	if c.Trouble != "" {
		started.Judgement = Judgement{Status: Inconclusive, Reason: "It could not start: " + c.Trouble + "."}
	}
	if c.Trigger == OnSchedule {
		started.Next = suite.next(env.Now) // so that downtime leads to one run
	}
	return []event{started}, err
}

// Started records the start of a run.
type Started struct {
	Name string `json:"suite"`
	Run
	Next time.Time `json:"next_at,omitzero"`
}

// Apply implements domain.Event.
func (e Started) Apply(s *State, _ domain.Env) {
	suite := s.Suites[e.Name]
	suite.Owed = slices.DeleteFunc(slices.Clone(suite.Owed), e.sameWork)
	suite.History, suite.Next = append(slices.Clip(suite.History), e.Run), e.Next
	s.Suites[e.Name] = suite
}

// Judge holds a run's comparison to the threshold that it started with. With no result, it is running again.
type Judge struct {
	Name, Comparison string
	Result           *comparison.Result
	Unaided          *comparison.Result // the result without people's grades, if there are any
	Trouble          string
}

// Decide implements domain.Command.
func (c Judge) Decide(s *State, _ domain.Env) ([]event, error) {
	i := s.Suites[c.Name].index(c.Comparison)
	if i < 0 { // the suite was removed meanwhile
		return nil, nil
	}
	run, judgement := s.Suites[c.Name].History[i], Judgement{Status: Running}
	if c.Result != nil {
		judgement.Status, judgement.Reason = run.Threshold.Judge(*c.Result)
	}
	if judgement.Status == Inconclusive && c.Trouble != "" {
		judgement.Reason += " What went wrong: " + c.Trouble + "."
	}
	if judgement.Status == Passed && c.Unaided != nil {
		unaided, _ := run.Threshold.Judge(*c.Unaided)
		judgement.Overruled = unaided != Passed
	}
	if judgement == run.Judgement {
		return nil, nil
	}
	return []event{Judged{Name: c.Name, Comparison: c.Comparison, Judgement: judgement}}, nil
}

func (s Suite) index(comparison string) int {
	return slices.IndexFunc(s.History, func(run Run) bool { return run.Comparison == comparison })
}

// Judged records how a run stands.
type Judged struct {
	Name       string `json:"suite"`
	Comparison string `json:"comparison"`
	Judgement
}

// Apply implements domain.Event.
func (e Judged) Apply(s *State, _ domain.Env) {
	suite := s.Suites[e.Name]
	suite.History = slices.Clone(suite.History)
	suite.History[suite.index(e.Comparison)].Judgement = e.Judgement
	s.Suites[e.Name] = suite
}
