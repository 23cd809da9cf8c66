package model

import (
	"time"

	"pawl/domain"
)

// Claim is one worker's sole right to make one paid call. It is recorded before
// the call, and whatever happens next the call is never made again.
type Claim struct {
	Worker   string       `json:"worker"`
	Deadline time.Time    `json:"deadline"`
	Month    string       `json:"month" doc:"The month whose budgets hold the reservation"`
	Reserved domain.Money `json:"reserved_usd"`
}

// LostCall is the trouble with a claim whose outcome will never be known.
const LostCall = "the server stopped during a call, which may have been billed and so was not repeated"

// Forfeit is the bill for a call whose outcome is lost: it may have cost all that was reserved.
func (c Claim) Forfeit() Bill { return Bill{Calls: 1, Cost: c.Reserved, Estimated: c.Reserved > 0} }

// Same reports whether two claims on one call are the same, or both absent.
func (c *Claim) Same(other *Claim) bool {
	return c == nil && other == nil || c != nil && other != nil && c.Worker == other.Worker
}
