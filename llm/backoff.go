package llm

import (
	"context"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstPause    = 500 * time.Millisecond
	longestPause  = 8 * time.Second
	patience      = 30 * time.Second // from the first failure
	maxRetryAfter = 2 * time.Minute
)

// backoff paces the tries of one call. Its zero value is ready for the first failure.
type backoff struct {
	step  time.Duration
	spent time.Duration
}

// next says how long to pause after a failed try, or that it is time to give up.
func (b *backoff) next(took, retryAfter time.Duration) (pause time.Duration, ok bool) {
	if b.step > 0 {
		b.spent += took
	}
	if b.spent >= patience || retryAfter > maxRetryAfter {
		return 0, false
	}
	b.step = min(max(2*b.step, firstPause), longestPause)
	// Jitter comes on top of Retry-After, so calls told the same time don't all return at once.
	pause = max(b.step/2, retryAfter) + rand.N(b.step/2)
	b.spent += pause
	return pause, true
}

// parseRetryAfter reads seconds or a date. Anything else asks for no wait.
func parseRetryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		const day = 24 * 60 * 60 // long enough to give up, and short enough not to overflow
		return time.Duration(min(seconds, day) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, date.Sub(now))
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
