package stats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pawl/domain/stats"
)

func TestExact(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.05: "1/20", 0.7: "7/10", -1.5: "-3/2", 1e-7: "1/10000000"} {
		if got := stats.Exact(x).RatString(); got != want {
			t.Errorf("Exact(%v) = %s, want %s", x, got, want)
		}
	}
}

func TestSignFlipPAgreesWithTryingEveryFlip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		gains := make([]int, random.IntN(10))
		for i := range gains {
			gains[i] = random.IntN(21) - 8
		}
		asGood := 0
		for flips := range 1 << len(gains) {
			flipped := 0
			for i, gain := range gains {
				flipped += gain * (flips >> i & 1)
			}
			if flipped <= 0 {
				asGood++
			}
		}
		if got, want := stats.SignFlipP(gains), math.Ldexp(float64(asGood), -len(gains)); got != want {
			t.Fatalf("SignFlipP(%v) = %v, want %v", gains, got, want)
		}
	}
}

func TestSignFlipPStaysSoundPastTheExactRange(t *testing.T) {
	gains := func(size, wins, losses int) []int {
		return append(slices.Repeat([]int{size}, wins), slices.Repeat([]int{-size}, losses)...)
	}
	for name, test := range map[string]struct {
		gains []int
		want  float64
	}{
		"just past it":          {gains(100, 270, 231), stats.SignP(270, 231)},
		"equal sizes":           {gains(100, 1038, 962), stats.SignP(1038, 962)},
		"very many":             {gains(100, 50_260, 49_740), stats.SignP(50_260, 49_740)},
		"one odd size":          {append(gains(100, 526, 474), -1, 1), stats.SignP(526, 474)},
		"three dwarf the noise": {append(gains(1, 300, 300), 1000, 1000, 1000), stats.SignP(300, 300) / 8},
	} {
		if got := stats.SignFlipP(test.gains); got < test.want*0.999 || got > test.want*1.05 {
			t.Errorf("%s: got %v, want %v or a little more", name, got, test.want)
		}
	}
}

func TestEvidenceIsAlwaysFinite(t *testing.T) {
	records := []stats.Record{{}, {Total: 1}, {Wins: 1, Total: 1}, {Total: 1e9}, {Wins: 1e9, Total: 1e9}, {Wins: 4e8, Total: 1e9}}
	for _, floor := range []float64{0, 0.25, 1} {
		for _, base := range records {
			for _, since := range records {
				if e := stats.NewAlarm(base, floor).Evidence(since); !(e >= 0 && e <= math.MaxFloat64) {
					t.Errorf("floor %v, base %v, since %v: evidence is %v", floor, base, since, e)
				}
			}
		}
	}
}

// BenchmarkAlarm simulates versions that are watched for 1,000 independent
// outcomes, under a line that was itself measured on 300 outcomes at 40%.
func BenchmarkAlarm(b *testing.B) {
	for _, rate := range []float64{0.4, 0.3, 0.2, 0.1} {
		b.Run(fmt.Sprintf("rate=%v", rate), func(b *testing.B) {
			random := rand.New(rand.NewPCG(2, 2))
			next := func(r stats.Record, rate float64) stats.Record {
				if r.Total++; random.Float64() < rate {
					r.Wins++
				}
				return r
			}
			var delays []int
			for b.Loop() {
				var base, since stats.Record
				for range 300 {
					base = next(base, 0.4)
				}
				for alarm := stats.NewAlarm(base, 0.25); since.Total < 1000; {
					if since = next(since, rate); alarm.Evidence(since) >= 40 {
						delays = append(delays, since.Total)
						break
					}
				}
			}
			b.ReportMetric(100*float64(len(delays))/float64(b.N), "%alarms")
			if slices.Sort(delays); len(delays) > 0 {
				b.ReportMetric(float64(delays[len(delays)/2]), "median-outcomes")
			}
		})
	}
}
