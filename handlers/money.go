package handlers

import (
	"cmp"
	"math"
	"time"

	"pawl/domain"
	"pawl/domain/budget"
	"pawl/domain/installation"
	"pawl/domain/model"
	"pawl/domain/workspace"
)

// purse is one of the budgets that a playbook's paid work must fit.
type purse struct {
	ledger instance[budget.State]
	limit  domain.Money
	whose  string
}

func (tx *Tx) organisationLedger(month string) instance[budget.State] {
	return open(tx, budget.Machine, installation.Workspace, month)
}

func (tx *Tx) workspace() instance[workspace.State] {
	return open(tx, workspace.Machine, tx.Caller.Workspace, workspace.ID)
}

func (tx *Tx) ledger(name, month string) instance[budget.State] {
	return open(tx, budget.Machine, tx.Caller.Workspace, name+"/"+month)
}

// purses returns a playbook's budget and the organisation's. Here and below, the
// name "" stands for the workspace's skills and context files.
func (tx *Tx) purses(name, month string) [2]purse {
	own := purse{ledger: tx.ledger(name, month)}
	if name == "" {
		own.limit, own.whose = tx.workspace().state().Budget(), "the workspace's monthly budget for skills, context files and the Architect"
	} else {
		own.limit, own.whose = tx.playbook(name).state().Settings.Budget(), "the playbook's monthly_budget_usd"
	}
	organisation := cmp.Or(tx.installation().state().Budget, new(domain.Money(math.MaxInt64)))
	return [2]purse{own, {tx.organisationLedger(month), *organisation, "the organisation's monthly budget"}}
}

// afford refuses an amount that would not fit even if every call under way turned out to be free.
func (tx *Tx) afford(name string, amount domain.Money) error {
	for _, p := range tx.purses(name, budget.Month(tx.env.Now)) {
		if left := max(0, p.limit-p.ledger.state().Spent); amount > left {
			return domain.OverBudget.Errorf("over_budget", "this needs %s, and %s is left of %s (%s)", amount, left, p.whose, p.limit)
		}
	}
	return nil
}

// Lease is who wants to make paid calls, and by when they will have recorded them.
type Lease struct {
	Worker string
	For    time.Duration
}

// claim reserves as many of some calls as fit. It returns none, and no error,
// while it is only other calls' reservations that are in the way.
func (tx *Tx) claim(name string, lease Lease, ceilings []domain.Money) ([]model.Claim, error) {
	if len(ceilings) == 0 {
		return nil, nil
	}
	if err := tx.afford(name, ceilings[0]); err != nil {
		return nil, err
	}
	month := budget.Month(tx.env.Now)
	purses := tx.purses(name, month)
	free := min(purses[0].ledger.state().Free(purses[0].limit), purses[1].ledger.state().Free(purses[1].limit))
	var claims []model.Claim
	var total domain.Money
	for _, ceiling := range ceilings {
		if total.Plus(ceiling) > free {
			break
		}
		total += ceiling
		claims = append(claims, model.Claim{Worker: lease.Worker, Deadline: tx.env.Now.Add(lease.For), Month: month, Reserved: ceiling})
	}
	for _, p := range purses {
		if err := p.ledger.do(budget.Reserve{Amount: total, Limit: p.limit}); err != nil {
			return nil, err
		}
	}
	return claims, nil
}

// claimNext is claim for a job of many calls. It claims none while another worker is on the job.
func (tx *Tx) claimNext(name string, lease Lease, underWay map[int]model.Claim, calls []int, room int, ceiling func(call int) domain.Money) ([]model.Claim, error) {
	for _, claim := range underWay {
		if claim.Worker != lease.Worker {
			return nil, nil
		}
	}
	ceilings := make([]domain.Money, min(room, len(calls)))
	for i := range ceilings {
		ceilings[i] = ceiling(calls[i])
	}
	return tx.claim(name, lease, ceilings)
}

// total sums the quotes of a job's calls, and says what must be left to start it:
// its likely cost, and the reservation of its dearest call.
func total(quotes []model.Quote) (sum model.Quote, needed domain.Money) {
	for _, quote := range quotes {
		sum, needed = sum.Plus(quote), max(needed, quote.Ceiling-quote.Likely)
	}
	return sum, needed.Plus(sum.Likely)
}

// settlement sums up calls that have ended, by the month that holds their reservations.
type settlement map[string]budget.Settle

func (s settlement) add(claim model.Claim, bill model.Bill) settlement {
	sum := s[claim.Month]
	s[claim.Month] = budget.Settle{Released: sum.Released + claim.Reserved, Bill: sum.Plus(bill)}
	return s
}

func (tx *Tx) settle(name string, purpose budget.Purpose, s settlement) error {
	for month, sum := range s {
		sum.Purpose = purpose
		for _, p := range tx.purses(name, month) {
			if err := p.ledger.do(sum); err != nil {
				return err
			}
		}
	}
	return nil
}

// Chore is how a job that makes one paid call went.
type Chore struct {
	Claim   *model.Claim // nil if the call was not made
	Bill    model.Bill
	Trouble string
}

func (tx *Tx) settleChore(name string, purpose budget.Purpose, chore Chore) error {
	if chore.Claim == nil {
		return nil
	}
	return tx.settle(name, purpose, settlement{}.add(*chore.Claim, chore.Bill))
}
