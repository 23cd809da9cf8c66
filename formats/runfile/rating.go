package runfile

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"pawl/domain/run"
	"pawl/formats/internal/naming"
)

var (
	ratings = map[string]run.Rating{
		"up": run.Up, "thumbsup": run.Up, "thumbup": run.Up, "upvote": run.Up, "true": run.Up, "yes": run.Up, "y": run.Up,
		"like": run.Up, "liked": run.Up, "positive": run.Up, "good": run.Up,
		"down": run.Down, "thumbsdown": run.Down, "thumbdown": run.Down, "downvote": run.Down, "false": run.Down, "no": run.Down, "n": run.Down,
		"dislike": run.Down, "disliked": run.Down, "negative": run.Down, "bad": run.Down,
		"none": "", "null": "", "unrated": "", "na": "",
	}
	numbers = map[float64]run.Rating{1: run.Up, 0: run.Down, -1: run.Down}
	thumbs  = map[string]run.Rating{"👍": run.Up, "👎": run.Down}

	// thumbStyle matches skin tones and variation selectors.
	thumbStyle = regexp.MustCompile(`[\x{1F3FB}-\x{1F3FF}\x{FE0E}\x{FE0F}]`)
)

func parseRating(text string) (rating run.Rating, ok bool) {
	if number, isNumber := parseNumber(text); isNumber {
		rating, ok = numbers[number]
	} else if rating, ok = ratings[naming.Fold(text)]; !ok {
		rating, ok = thumbs[thumbStyle.ReplaceAllString(text, "")]
	}
	return rating, ok
}

func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(strings.Replace(text, "−", "-", 1), 64)
	return number, err == nil
}

// checkScale refuses numbers that are more than two thumbs: among stars, 1 is the worst.
func checkScale(values iter.Seq[value]) error {
	seen := make(map[float64]bool)
	for v := range values {
		number, ok := parseNumber(v.text)
		if !ok {
			continue
		}
		if seen[number] = true; numbers[number] == "" {
			return v.refuse("ambiguous_rating", "so it looks like a scale such as 1-5, on which it is ambiguous what counts as good: "+
				"turn the ratings into up and down, or choose another column with --rating")
		}
		if seen[0] && seen[-1] {
			return v.refuse("ambiguous_rating", "and with both 0 and -1 it is ambiguous whether 0 is down or unrated: leave unrated rows blank")
		}
	}
	return nil
}
