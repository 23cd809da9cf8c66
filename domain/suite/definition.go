package suite

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/stats"
)

// Definition is a saved comparison, and when it runs by itself.
type Definition struct {
	Dataset     string `json:"dataset"`
	Environment string `json:"environment,omitempty" doc:"Whose version is the incumbent; production by default"`
	Tries       int    `json:"tries,omitempty" doc:"Answers to each case; 1 by default"`
	Threshold
	Schedule  string `json:"schedule,omitempty" doc:"A cron expression in UTC, such as 0 6 * * 1, or @daily; at most hourly"`
	OnPublish bool   `json:"on_publish,omitempty"`
	OnChange  bool   `json:"on_change,omitempty" doc:"Run when a bound skill or context file changes"`
}

// Threshold is what a candidate must meet.
type Threshold struct {
	BreaksAllowed int          `json:"breaks_allowed,omitempty" doc:"Confirmed breaks; 0 by default"`
	MinPassRate   float64      `json:"min_pass_rate,omitempty" doc:"From 0 to 1"`
	MaxCost       domain.Money `json:"max_cost_usd,omitempty" doc:"For the mean answer"`
	MaxLatencyMS  float64      `json:"max_latency_ms,omitempty" doc:"For the mean answer"`
}

func (d Definition) validate(now time.Time) error {
	switch {
	case d.Tries < 0 || d.Tries > comparison.MaxTries:
		return domain.BadField("tries", "must be from 1 to %d", comparison.MaxTries)
	case d.BreaksAllowed < 0:
		return domain.BadField("breaks_allowed", "is negative")
	case d.MinPassRate < 0 || d.MinPassRate > 1:
		return domain.BadField("min_pass_rate", "must be a share from 0 to 1, such as 0.9")
	case d.MaxLatencyMS < 0:
		return domain.BadField("max_latency_ms", "is negative")
	case d.Schedule != "" && d.next(now).IsZero():
		return domain.BadField("schedule", "must be a cron expression of five fields, such as 0 6 * * 1, or @daily or @weekly")
	case d.Schedule != "" && d.tooOften(now):
		return domain.BadField("schedule", "may come round at most once an hour")
	}
	return domain.CheckName("dataset", d.Dataset)
}

// tooOften looks at two gaps, since the first may be the long one after an hour's last run.
func (d Definition) tooOften(now time.Time) bool {
	first := d.next(now)
	second := d.next(first)
	return min(second.Sub(first), d.next(second).Sub(second)) < time.Hour
}

// next is the first scheduled time after another, or zero if there is none.
func (d Definition) next(after time.Time) time.Time {
	if strings.Contains(d.Schedule, "=") { // naming a time zone would read the machine's files
		return time.Time{}
	}
	schedule, err := cron.ParseStandard(d.Schedule)
	if err != nil {
		return time.Time{}
	}
	return schedule.Next(after.UTC())
}

// Status is how a run of a suite stands.
type Status string

// The statuses.
const (
	Running      Status = "running"
	Passed       Status = "passed"
	Failed       Status = "failed"
	Inconclusive Status = "inconclusive"
)

// Judge holds a comparison to the threshold. What has certainly failed is a failure, even if the rest is in doubt.
func (t Threshold) Judge(r comparison.Result) (Status, string) {
	side := r.Candidate
	if r.Verdict == comparison.Invalid || side.Answers == 0 {
		return Inconclusive, r.Sentence()
	}
	// The pass rate is known only within the pairs that were not decided.
	passes, minimum := int(side.PassRate*float64(side.Answers)+0.5), stats.Exact(t.MinPassRate)
	under := func(passes int) bool { return big.NewRat(int64(passes), int64(r.Planned)).Cmp(minimum) < 0 }
	switch {
	case r.Verdict == comparison.Worse:
		return Failed, r.Sentence()
	case r.Broken > t.BreaksAllowed:
		return Failed, fmt.Sprintf("It breaks %s, with %d allowed.", domain.Count(r.Broken, "case"), t.BreaksAllowed)
	case under(passes + r.Planned - side.Answers):
		return Failed, fmt.Sprintf("It passes %d of %d answers, under the minimum of %s.", passes, r.Planned, domain.Percent(t.MinPassRate))
	case t.MaxCost > 0 && side.Cost != nil && *side.Cost > t.MaxCost:
		return Failed, fmt.Sprintf("An answer costs $%s, over the cap of $%s.", side.Cost.Decimal(), t.MaxCost.Decimal())
	case t.MaxLatencyMS > 0 && side.LatencyMS > t.MaxLatencyMS:
		return Failed, fmt.Sprintf("An answer takes %.0f ms, over the cap of %g ms.", side.LatencyMS, t.MaxLatencyMS)
	case r.Verdict == comparison.Inconclusive:
		return Inconclusive, r.Sentence()
	case under(passes):
		return Inconclusive, "Whether it reaches the minimum pass rate depends on answers that could not be graded."
	case t.MaxCost > 0 && side.Cost == nil:
		return Inconclusive, "There is a cap on cost, and the agent does not report what an answer costs."
	}
	return Passed, r.Sentence()
}
