package calls

import (
	"context"

	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/variant"
	"pawl/llm"
)

// Rehearsal is the built-in runner's answer to one turn of a person's chat with a draft. Nothing grades it.
type Rehearsal struct {
	Content variant.Content `json:"content"`
	Turn    dataset.Case    `json:"turn"`

	Runner Examiner            `json:"-"`
	Getenv func(string) string `json:"-"`
}

// Plan implements Helper.
func (*Rehearsal) Plan() (groups int, writes bool) { return 0, true }

// Request implements Helper.
func (r *Rehearsal) Request(int, Readings) llm.Request { return r.Runner.loop(r.Turn).request }

// quote prices the whole tool loop, of which Request is only the first call.
func (r *Rehearsal) quote() model.Quote { return r.Runner.loop(r.Turn).quote() }

// Call implements Helper. It returns a Transcript.
func (r *Rehearsal) Call(ctx context.Context, client *llm.Client, _ model.Profile, _ int, _ Readings) (any, model.Bill, error) {
	disconnect, err := r.Runner.Connect(ctx, r.Getenv)
	defer disconnect()
	if err != nil {
		return nil, model.Bill{}, err
	}
	said, err := r.Runner.loop(r.Turn).run(ctx, client)
	return Transcript{Text: said.Text, ToolCalls: said.ToolCalls}, said.bill, err
}
