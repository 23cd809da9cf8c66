package stats

// Bet wagers, one pair at a time, that the mean gain over all the planned pairs
// will fall short of a target. If the pairs come in random order and the target
// would have been met, the bet is at best fair, so its wealth ever reaches 10
// with a chance of at most 1 in 10.
//
// A Bet is a value: Add returns a new one.
type Bet struct {
	planned, done float64
	target        float64
	sum, squares  float64 // of the gains so far
	wealth        float64
}

// NewBet starts a bet, with a wealth of 1, against a mean gain of target.
func NewBet(planned int, target float64) Bet {
	return Bet{planned: float64(planned), target: target, wealth: 1}
}

// Add settles the bet on the next pair's gain, which is from -1 to 1.
// A bet that is won stays won.
func (b Bet) Add(gain float64) Bet {
	if b.Won() {
		return b
	}
	// The mean gain that the remaining pairs need. Outside (-1, 1) the outcome is already certain.
	need := (b.target*b.planned - b.sum) / (b.planned - b.done)
	if -1 < need && need < 1 {
		// Stake the shortfall over its variance, each with a prior, but never
		// so much that one pair could take more than nine tenths of the wealth.
		shortfall := 0.25 + b.done*need - b.sum
		variance := 0.25 + b.squares - 2*need*b.sum + b.done*need*need
		stake := min(max(shortfall/variance, 0), 0.9/(1-need))
		b.wealth *= 1 + stake*(need-gain)
	}
	b.done++
	b.sum += gain
	b.squares += gain * gain
	return b
}

// Wealth is what the bet has made of its first 1.
func (b Bet) Wealth() float64 { return b.wealth }

// Won reports whether the target can be given up.
func (b Bet) Won() bool { return b.wealth >= 10 }
