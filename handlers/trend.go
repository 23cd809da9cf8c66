package handlers

import (
	"cmp"
	"time"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/stats"
)

const (
	day = 24 * time.Hour
	// One day's outcomes are too few to read, so each point covers this many.
	trendDays = 7
)

// TrendQuery asks how a win rate has moved.
type TrendQuery struct {
	PlaybookRef
	Days int `query:"days" doc:"60 by default, and 365 at most"`
}

// Trend is a win rate over time, and the changes of version in that time.
type Trend struct {
	Days    []DayRate  `json:"days" doc:"Oldest first, in UTC. Each is the rate over the seven days that end with it"`
	Changes []WentLive `json:"changes"`
}

// DayRate is a win rate up to a day.
type DayRate struct {
	Day time.Time `json:"day"`
	Rate
}

// WentLive is when a version began to serve.
type WentLive struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
}

// GetTrend reads a win rate day by day.
var GetTrend = define(Spec{
	Name: "get_win_rate_trend", Route: "GET /v1/playbooks/{name}/win-rate/trend", Needs: access.Read,
	Summary: "Read a playbook's win rate day by day, with the changes of version",
}, func(tx *Tx, in *TrendQuery) (Trend, error) {
	book, err := tx.existing(in.Name)
	days := cmp.Or(in.Days, 60)
	if days > 365 {
		err = domain.BadField("days", "must be from 1 to 365")
	}
	if err = cmp.Or(err, tx.service.waitForRuns(tx.ctx, 0)); err != nil {
		return Trend{}, err
	}
	first := tx.env.Now.Truncate(day).AddDate(0, 0, 1-days)
	daily, err := tx.service.Runs.Daily(tx.ctx, tx.book(in.Name), first.AddDate(0, 0, 1-trendDays))
	trend := Trend{Changes: []WentLive{}}
	for i := range days {
		var week stats.Record
		for back := range trendDays {
			one := daily[first.AddDate(0, 0, i-back).Unix()]
			week.Wins, week.Total = week.Wins+one.Wins, week.Total+one.Total
		}
		trend.Days = append(trend.Days, DayRate{first.AddDate(0, 0, i), rateOf(week)})
	}
	for _, tenure := range book.Tenures {
		if !tenure.From.Before(first) {
			trend.Changes = append(trend.Changes, WentLive{tenure.Version, tenure.From})
		}
	}
	return trend, err
})
