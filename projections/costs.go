package projections

import (
	"context"
	"time"

	"pawl/domain"
	"pawl/domain/budget"
	"pawl/domain/run"
)

// costs sums what runs say they cost, by the month in which they were made.
const costsSchema = `
CREATE TABLE costs (
	month TEXT, workspace TEXT, playbook TEXT, runs INTEGER NOT NULL, without_cost INTEGER NOT NULL, cost INTEGER NOT NULL,
	PRIMARY KEY (month, workspace, playbook)) WITHOUT ROWID;
`

// RunCost is what some runs cost. Sums are made here and not in SQL, which would overflow where Money saturates.
type RunCost struct {
	Runs, WithoutCost int
	Cost              domain.Money
}

func (c *RunCost) fields() []any { return []any{&c.Runs, &c.WithoutCost, &c.Cost} }

func (c RunCost) plus(other RunCost) RunCost {
	return RunCost{c.Runs + other.Runs, c.WithoutCost + other.WithoutCost, c.Cost.Plus(other.Cost)}
}

// costs gathers a batch's new runs, so that each playbook's month is written once.
type costs map[bookMonth]RunCost

type bookMonth struct {
	Book
	month string
}

func (c costs) add(workspace string, r *run.Record) {
	one := RunCost{Runs: 1, WithoutCost: 1}
	if r.Cost != nil {
		one = RunCost{Runs: 1, Cost: *r.Cost}
	}
	if r.Kind == run.Searched {
		one.Runs = 0
	}
	key := bookMonth{Book{workspace, r.Playbook}, budget.Month(time.UnixMilli(r.At))}
	c[key] = c[key].plus(one)
}

func (c costs) project(b *batch) {
	for key, added := range c {
		var sum RunCost
		b.find("SELECT runs, without_cost, cost FROM costs WHERE month = ? AND workspace = ? AND playbook = ?", []any{key.month, key.Workspace, key.Name}, sum.fields()...)
		sum = sum.plus(added)
		b.exec("INSERT OR REPLACE INTO costs VALUES (?, ?, ?, ?, ?, ?)", key.month, key.Workspace, key.Name, sum.Runs, sum.WithoutCost, int64(sum.Cost))
	}
}

// Cost sums a month's runs of a playbook. An empty name or workspace stands for all of them.
func (r *Runs) Cost(ctx context.Context, book Book, month string) (sum RunCost, err error) {
	parts, err := collect(ctx, r.db, (*RunCost).fields,
		"SELECT runs, without_cost, cost FROM costs WHERE month = ? AND ? IN ('', workspace) AND ? IN ('', playbook)", month, book.Workspace, book.Name)
	for _, part := range parts {
		sum = sum.plus(part)
	}
	return sum, err
}
