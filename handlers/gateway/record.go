package gateway

import (
	"context"
	"encoding/json"

	"go.uber.org/zap"

	"pawl/domain"
	"pawl/domain/run"
	"pawl/handlers"
	"pawl/llm"
)

// tooLarge stands in a run for what did not fit.
const tooLarge = "[too large to keep]"

// record stores the run. The answer has been paid for, so the caller gets it even if that fails.
func (x *exchange) record() {
	x.recorded = true
	r := x.run()
	err := x.report(r)
	if domain.IsKind(err, domain.TooLarge) { // as with an inline image
		r.Input, r.Vars = run.Text(tooLarge), nil
		err = x.report(r)
	}
	if domain.IsKind(err, domain.TooLarge) {
		r.Output, r.ToolCalls = new(tooLarge), nil
		err = x.report(r)
	}
	if err != nil {
		x.w.Header().Del("Pawl-Run-Id")
		x.log.Error("a call through the gateway was not recorded", zap.String("run", r.ID), zap.String("playbook", r.Playbook), zap.Error(err))
	}
}

func (x *exchange) report(r run.Run) error {
	_, err := handlers.ReportRuns.Do(context.WithoutCancel(x.caller), x.service, x.call, &handlers.With[handlers.RunBatch]{Body: handlers.RunBatch{Runs: []run.Run{r}}})
	return err
}

func (x *exchange) run() run.Run {
	a := &x.answer
	r := run.Run{
		ID: x.runID, Playbook: x.plan.Name, Version: x.plan.Version, HouseVersion: x.plan.HouseVersion, Status: x.status(), Engine: "gateway",
		Input: run.Input{RawMessage: x.request.fields["messages"]}, ContextFiles: x.plan.Given,
		Person: x.request.person, At: x.began, LatencyMS: float64(x.service.Now().Sub(x.began).Microseconds()) / 1000,
		Vars: make(map[string]json.RawMessage, len(x.plan.Variables)),
	}
	for _, name := range x.plan.Variables {
		r.Vars[name] = x.request.metadata[name]
	}
	if run.CheckLabel("id", a.id) == nil {
		r.CompletionID = a.id
	}
	for _, call := range a.calls {
		r.ToolCalls = append(r.ToolCalls, llm.ToolCall(call.Function.Name, call.Function.Arguments))
	}
	if len(a.text) > 0 || a.begun && r.ToolCalls == nil {
		r.Output = new(string(a.text))
	}
	if a.billed {
		r.Tokens = llm.Measure(a.usage, func() int { return len(x.plan.System) + x.request.textSize() }, a.written)
		if price := x.plan.Profile.Price; price != nil {
			r.Cost = new(price.Cost(r.Tokens))
		}
	}
	return r
}

// status counts as a success only a whole answer that the caller stayed for.
func (x *exchange) status() string {
	switch a := &x.answer; {
	case a.filtered:
		return "blocked"
	case a.failed || !a.begun || !a.ended || !x.request.stream && x.caller.Err() != nil:
		return "failed"
	}
	return run.Succeeded
}
