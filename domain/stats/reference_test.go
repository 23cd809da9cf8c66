package stats_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"pawl/domain/stats"
)

// reference reads one section of the values computed with SciPy and statsmodels.
func reference[Row any](t *testing.T, section string) []Row {
	t.Helper()
	data, err := os.ReadFile("testdata/statistics.json")
	if err != nil {
		t.Fatal(err)
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(data, &sections); err != nil {
		t.Fatal(err)
	}
	var rows []Row
	if err := json.Unmarshal(sections[section], &rows); err != nil || len(rows) == 0 {
		t.Fatalf("section %s has %d rows: %v", section, len(rows), err)
	}
	return rows
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-9*want }

func TestIntervalMatchesReference(t *testing.T) {
	for _, want := range reference[struct {
		Wins, N      int
		Lower, Upper float64
		BelowBand    bool `json:"below_band"`
	}](t, "wilson") {
		lower, upper := stats.Record{Wins: want.Wins, Total: want.N}.Interval()
		if math.Abs(lower-want.Lower) > 1e-12 || math.Abs(upper-want.Upper) > 1e-12 || (upper < 0.25) != want.BelowBand {
			t.Errorf("got %v to %v, want %+v", lower, upper, want)
		}
		if (lower == 0) != (want.Wins == 0) || (upper == 1) != (want.Wins == want.N) {
			t.Errorf("%d of %d: %v to %v is not exact at the ends", want.Wins, want.N, lower, upper)
		}
	}
}

func TestSignPMatchesReference(t *testing.T) {
	for _, want := range reference[struct {
		Wins, Losses int
		P            float64
		Significant  bool
	}](t, "sign") {
		if p := stats.SignP(want.Wins, want.Losses); !near(p, want.P) || (p <= 0.05) != want.Significant {
			t.Errorf("got %v, want %+v", p, want)
		}
	}
}

func TestBetMatchesReference(t *testing.T) {
	for i, want := range reference[struct {
		Diffs  []float64
		StopAt int `json:"stop_at"`
		Wealth float64
	}](t, "futility") {
		bet, stopAt := stats.NewBet(len(want.Diffs), 0.05), 0
		for k, gain := range want.Diffs {
			if bet = bet.Add(gain); bet.Won() && stopAt == 0 {
				stopAt = k + 1
			}
		}
		if stopAt != want.StopAt || !near(bet.Wealth(), want.Wealth) {
			t.Errorf("row %d stopped at %d with %v, want %d with %v", i, stopAt, bet.Wealth(), want.StopAt, want.Wealth)
		}
	}
}

func TestAlarmMatchesReference(t *testing.T) {
	for i, want := range reference[struct {
		BaseWins int `json:"base_wins"`
		BaseRuns int `json:"base_runs"`
		Outcomes string
		AlarmAt  int `json:"alarm_at"`
		E        float64
	}](t, "rollback") {
		alarm := stats.NewAlarm(stats.Record{Wins: want.BaseWins, Total: want.BaseRuns}, 0.25)
		var since stats.Record
		alarmAt := 0
		for _, outcome := range want.Outcomes {
			since = stats.Record{Wins: since.Wins + int(outcome-'0'), Total: since.Total + 1}
			if alarm.Evidence(since) >= 40 {
				alarmAt = since.Total
				break
			}
		}
		if e := alarm.Evidence(since); alarmAt != want.AlarmAt || !near(e, want.E) {
			t.Errorf("row %d rang at %d with %v, want %d with %v", i, alarmAt, e, want.AlarmAt, want.E)
		}
	}
}
