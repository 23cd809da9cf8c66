package handlers

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"pawl/domain/access"
	"pawl/domain/playbook"
	"pawl/domain/stats"
	"pawl/projections"
)

// Rate is a win rate with its 95% Wilson interval. With no outcomes it is null, never 0.
type Rate struct {
	stats.Record
	Rate  *float64 `json:"rate"`
	Lower *float64 `json:"lower"`
	Upper *float64 `json:"upper"`
}

func rateOf(record stats.Record) Rate {
	if record.Total == 0 {
		return Rate{}
	}
	lower, upper := record.Interval()
	return Rate{Record: record, Rate: new(record.Rate()), Lower: &lower, Upper: &upper}
}

// outcomes returns a playbook's outcomes in the last 30 days, and their sum.
func (tx *Tx) outcomes(ctx context.Context, book projections.Book) ([]projections.Slice, stats.Record, error) {
	if err := tx.service.waitForRuns(ctx, 0); err != nil {
		return nil, stats.Record{}, err
	}
	parts, err := tx.service.Runs.Outcomes(ctx, book, tx.env.Now.Add(-playbook.WinRateWindow))
	return parts, sumBy(parts, func(projections.Slice) int { return 0 })[0], err
}

func sumBy[K comparable](parts []projections.Slice, key func(projections.Slice) K) map[K]stats.Record {
	sums := map[K]stats.Record{}
	for _, part := range parts {
		sum := sums[key(part)]
		sums[key(part)] = stats.Record{Wins: sum.Wins + part.Wins, Total: sum.Total + part.Total}
	}
	return sums
}

// winRate is for a command, which must not hold up others by waiting long on a backlog of runs.
func (tx *Tx) winRate(name string) (stats.Record, error) {
	ctx, cancel := context.WithTimeout(tx.ctx, time.Second)
	defer cancel()
	_, sum, err := tx.outcomes(ctx, tx.book(name))
	return sum, err
}

// winRateIfKnown is for a change that a backlog must not fail either. Without
// a win rate, the version is watched against the fixed floor.
func (tx *Tx) winRateIfKnown(name string) stats.Record {
	if sum, err := tx.winRate(name); err == nil {
		return sum
	}
	return stats.Record{}
}

// WinRate is a playbook's win rate over 30 days.
type WinRate struct {
	Rate
	ByEngine  []EngineRate  `json:"by_engine"`
	ByVersion []VersionRate `json:"by_version"`
}

// EngineRate is the win rate on one engine.
type EngineRate struct {
	Engine string `json:"engine" doc:"Empty for runs that named none"`
	Rate
}

// VersionRate is the win rate of one version.
type VersionRate struct {
	Version int `json:"version"`
	Rate
}

func breakDown[K cmp.Ordered, R any](parts []projections.Slice, key func(projections.Slice) K, row func(K, Rate) R) []R {
	sums, rows := sumBy(parts, key), []R{}
	for _, k := range sortedKeys(sums) {
		rows = append(rows, row(k, rateOf(sums[k])))
	}
	return rows
}

// GetWinRate reads a playbook's win rate.
var GetWinRate = define(Spec{
	Name: "get_win_rate", Route: "GET /v1/playbooks/{name}/win-rate", Needs: access.Read,
	Summary: "Read the win rate over 30 days, with its interval, by engine and by version",
}, func(tx *Tx, in *PlaybookRef) (WinRate, error) {
	if _, err := tx.existing(in.Name); err != nil {
		return WinRate{}, err
	}
	parts, sum, err := tx.outcomes(tx.ctx, tx.book(in.Name))
	return WinRate{
		Rate:      rateOf(sum),
		ByEngine:  breakDown(parts, func(s projections.Slice) string { return s.Engine }, func(engine string, r Rate) EngineRate { return EngineRate{engine, r} }),
		ByVersion: breakDown(parts, func(s projections.Slice) int { return s.Version }, func(version int, r Rate) VersionRate { return VersionRate{version, r} }),
	}, err
})

// PublicRate is the win rate of a public playbook. It names no workspace.
type PublicRate struct {
	Name string `json:"name"`
	Rate
}

// ListPublicWinRates lists the win rates that need no key.
var ListPublicWinRates = define(Spec{
	Name: "list_public_win_rates", Route: "GET /v1/public/playbooks/win-rates", Needs: access.Anyone,
	Summary: "List the win rates of the playbooks that are marked public",
}, func(tx *Tx, in *Paging) (Page[PublicRate], error) {
	offset, err := in.number()
	if err != nil {
		return Page[PublicRate]{}, err
	}
	books, err := tx.service.Decisions.PublicPlaybooks(tx.ctx, offset, in.size()+1)
	rates := make([]PublicRate, len(books))
	for i := 0; i < len(books) && err == nil; i++ {
		var sum stats.Record
		_, sum, err = tx.outcomes(tx.ctx, books[i])
		rates[i] = PublicRate{Name: books[i].Name, Rate: rateOf(sum)}
	}
	return pageOf(rates, *in, func(PublicRate) string { return strconv.Itoa(offset + in.size()) }), err
})
