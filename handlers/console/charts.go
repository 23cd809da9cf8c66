package console

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"pawl/handlers"
)

// Charts are drawn in a box of 100 by 100, which the page stretches.

// segment is one part of a bar.
type segment struct {
	Tone        string
	From, Width float64
}

// bar splits a bar between tones, each of which is followed by its amount.
func bar(tonesAndAmounts ...any) (segments []segment) {
	var total float64
	for pair := range slices.Chunk(tonesAndAmounts, 2) {
		width := max(0, amount(pair[1]))
		segments, total = append(segments, segment{Tone: fmt.Sprint(pair[0]), From: total, Width: width}), total+width
	}
	for i := range segments {
		if total > 0 {
			segments[i].From, segments[i].Width = 100*segments[i].From/total, 100*segments[i].Width/total
		}
	}
	return slices.DeleteFunc(segments, func(s segment) bool { return s.Width == 0 })
}

// share is a bar that is filled as far as a part of a whole.
func share(tone string, part, whole any) []segment {
	return bar(tone, part, "rest", amount(whole)-amount(part))
}

// amount reads any number, or a pointer to one. One that is not known counts as nothing.
func amount(number any) float64 {
	if value := reflect.Indirect(reflect.ValueOf(number)); value.IsValid() {
		return value.Convert(reflect.TypeFor[float64]()).Float()
	}
	return 0
}

// plot is a win rate over time.
type plot struct {
	Line, Band string // SVG paths
	Points     []point
	Changes    []mark
	Dates      []mark
}

type point struct {
	handlers.DayRate
	X, Y, Width float64
}

type mark struct {
	X     float64
	Label string
	Row   int // labels that would touch take turns
}

// stretches splits days where there is no rate, so that a gap is never drawn as a line.
func stretches(days []handlers.DayRate) (all [][]point) {
	step := 100 / float64(max(1, len(days)-1))
	for i, day := range days {
		if day.Rate.Rate == nil {
			continue
		}
		if i == 0 || days[i-1].Rate.Rate == nil {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], point{day, float64(i) * step, 100 - 100**day.Rate.Rate, step})
	}
	return all
}

func trace(points []point, share func(point) float64) string {
	var steps []string
	for _, p := range points {
		steps = append(steps, fmt.Sprintf("%.2f %.2f", p.X, 100-100*share(p)))
	}
	return strings.Join(steps, "L")
}

func sparkline(trend handlers.Trend) (line string) {
	for _, stretch := range stretches(trend.Days) {
		line += "M" + trace(stretch, func(p point) float64 { return *p.Rate.Rate }) + "h0.01" // which shows a lone day
	}
	return line
}

// chart starts at the first day with a rate, but shows at least two weeks.
func chart(trend handlers.Trend) plot {
	const least, dates, crowded = 14, 4, 6
	rated := slices.IndexFunc(trend.Days, func(d handlers.DayRate) bool { return d.Total > 0 })
	trend.Days = trend.Days[max(0, min(rated-1, len(trend.Days)-least)):]
	p := plot{Line: sparkline(trend)}
	for _, stretch := range stretches(trend.Days) {
		p.Points = append(p.Points, stretch...)
		p.Band += "M" + trace(stretch, func(p point) float64 { return *p.Upper })
		slices.Reverse(stretch)
		p.Band += "L" + trace(stretch, func(p point) float64 { return *p.Lower }) + "Z"
	}
	first, span := trend.Days[0].Day, time.Duration(len(trend.Days)-1)*24*time.Hour
	for _, change := range trend.Changes {
		m := mark{X: 100 * float64(change.At.Truncate(24*time.Hour).Sub(first)) / float64(span), Label: fmt.Sprint("v", change.Version)}
		if last := len(p.Changes) - 1; last >= 0 && m.X == p.Changes[last].X {
			p.Changes[last].Label = strings.Fields(p.Changes[last].Label)[0] + " → " + m.Label
			continue
		} else if last >= 0 && m.X-p.Changes[last].X < crowded {
			m.Row = 1 - p.Changes[last].Row
		}
		if m.X >= 0 {
			p.Changes = append(p.Changes, m)
		}
	}
	for i := range dates {
		at := i * (len(trend.Days) - 1) / (dates - 1)
		p.Dates = append(p.Dates, mark{X: 100 * float64(at) / float64(len(trend.Days)-1), Label: trend.Days[at].Day.Format("2 Jan")})
	}
	return p
}
