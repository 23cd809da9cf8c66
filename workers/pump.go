package workers

import (
	"time"

	"pawl/domain/model"
)

// pump carries a job of many calls as far as it will go. Each turn of advance records the
// outcomes that have come in, and claims as many calls as there is room for.
func pump[O any](w *Worker, s shift, lanes int, advance func(ended []O, room int) (claims map[int]model.Claim, finished bool, err error), prepare func(call int) func() O) error {
	type result struct {
		call    int
		outcome O
		took    time.Duration
	}
	var ended []O
	var p pace
	underWay, results, free := map[int]bool{}, make(chan result, (1+maxAhead)*lanes), make(chan struct{}, lanes)
	for {
		room := max(0, lanes+p.ahead(lanes)-len(underWay))
		if s.stop.Err() != nil {
			room = 0
		}
		began := time.Now()
		claims, finished, err := advance(ended, room)
		if err != nil {
			return err
		}
		p.turn.add(time.Since(began))
		// Going by the state also picks up a claim whose acknowledgement was lost.
		for call, claim := range claims {
			if claim.Worker == w.id && !underWay[call] {
				underWay[call] = true
				go func(do func() O) {
					free <- struct{}{}
					began, outcome := time.Now(), do()
					<-free
					results <- result{call, outcome, time.Since(began)}
				}(prepare(call))
			}
		}
		switch {
		case len(underWay) > 0:
		case finished:
			return nil
		default:
			return errNotYet
		}
		ended = nil
		for more := true; more; more = len(results) > 0 {
			r := <-results
			delete(underWay, r.call)
			ended = append(ended, r.outcome)
			p.call.add(r.took)
		}
	}
}

const (
	// maxAhead is the most claims that may wait for each lane.
	maxAhead = 4
	// A job of up to this many calls has little to gain, and so keeps a stop exact.
	warmUp = 64
)

// pace is how long a job's calls take, and how long it takes to record and claim them.
type pace struct{ call, turn mean }

// ahead is how many calls to claim beyond the lanes, so that none idles while a turn is stored: those that start
// in the time of two turns. A crash forfeits these, and a stop does not hold them back; with a model that takes seconds there are none.
func (p pace) ahead(lanes int) int {
	if p.call.count <= warmUp {
		return 0
	}
	return int(float64(lanes) * min(maxAhead, 2*p.turn.seconds/p.call.seconds))
}

// mean is an average that favours what is recent.
type mean struct {
	seconds float64
	count   int
}

func (m *mean) add(d time.Duration) {
	m.count++
	m.seconds += (max(d, time.Microsecond).Seconds() - m.seconds) / float64(min(m.count, 16))
}
