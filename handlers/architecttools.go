package handlers

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"pawl/calls"
	"pawl/domain"
	"pawl/domain/scoring/sensitive"
	"pawl/llm"
)

const (
	whyArgument = "why"
	maxWhy      = 300 // characters
)

// architectCredential is what the audit shows beside the person. It is no key, and opens nothing.
func architectCredential(conversation string) string { return "architect/" + conversation }

// architectTools is the tools, each of which must say why if it needs approval.
func architectTools() []llm.Tool {
	offered := make([]llm.Tool, len(Tools))
	for i, tool := range Tools {
		schema := tool.Schema()
		if !tool.ReadOnly {
			schema["properties"].(map[string]any)[whyArgument] = map[string]any{"type": "string", "description": "One sentence for the person who must approve this"}
			schema["required"] = append(schema["required"].([]string), whyArgument)
		}
		offered[i] = llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: schema}
	}
	return offered
}

// readReply runs a reply's reads, up to the first call that would change something and could be made. That one is only proposed.
func (tx *Tx) readReply(reply llm.Turn) (ArchitectLine, error) {
	line := ArchitectLine{Role: architectRole, Text: reply.Text}
	for _, call := range reply.Calls {
		var result Document
		tool, err := toolNamed(call.Name)
		if err == nil && tool.ReadOnly {
			result, err = tool.Use(tx.ctx, tx.service, tx.Call, call.Arguments)
		} else if err == nil {
			if line.Proposal, _, err = tx.propose(tool, call.Arguments); err == nil {
				break
			}
		}
		if call.Result = tx.shown(result); lasting(err) {
			call.Result = "Refused: " + err.Error()
		} else if err != nil {
			return line, err
		}
		line.Calls = append(line.Calls, call)
	}
	return line, tx.err
}

// shown is a result as the model gets it. Once people's text has been read, credentials are masked.
func (tx *Tx) shown(result Document) string {
	if len(tx.opened) == 0 {
		return calls.Shorten(string(result.Body))
	}
	return calls.Shorten(sensitive.Redact(string(result.Body)))
}

// propose completes a call, and says what it would do and cost. It also returns the operation's input.
func (tx *Tx) propose(tool *Tool, text json.RawMessage) (*ArchitectProposal, any, error) {
	given, err := argumentsOf(text)
	if err != nil {
		return nil, nil, err
	}
	why := fmt.Sprintf("%.*s", maxWhy, strings.Join(strings.Fields(given.take(whyArgument)), " "))
	f, in, err := tool.resolve(given)
	if err != nil {
		return nil, nil, err
	}
	if why == "" {
		return nil, nil, domain.BadField(whyArgument, "is required: one sentence for the person who must approve this")
	}
	outlook, err := tool.preview(tx, in)
	if err != nil {
		return nil, nil, err
	}
	return &ArchitectProposal{Tool: tool.Name, Arguments: f.read(in), Effect: outlook.effect, Price: outlook.price, Why: why}, in, nil
}

// encoded is the proposal as a tool's arguments.
func (p ArchitectProposal) encoded() json.RawMessage {
	given := maps.Clone(p.Arguments)
	given[whyArgument], _ = json.Marshal(p.Why) // neither can fail: it is all JSON already
	text, _ := json.Marshal(given)
	return text
}

// carryOut makes an approved call in this Tx, so that it is stored with the approval or not at all.
// It returns the result, and the keys of the text in that.
func (tx *Tx) carryOut(conversation string, approved ArchitectProposal) (string, []string, error) {
	tool, err := toolNamed(approved.Tool)
	if err != nil {
		return "", nil, err
	}
	caller, env := tx.Caller, tx.env
	tx.Caller, tx.opened = caller.Through(architectCredential(conversation)), map[string]bool{}
	tx.env.Actor = tx.Caller.Actor()
	defer func() {
		tx.Caller, tx.env, tx.opened, tx.about, tx.session, tx.finishing = caller, env, nil, "", "", false
	}()

	now, in, err := tx.propose(tool, approved.encoded())
	if err != nil {
		return "", nil, err
	}
	if now.Effect != approved.Effect || now.Price != approved.Price || !domain.SameJSON(now.Arguments, approved.Arguments) {
		return "", nil, domain.Conflict.Errorf("proposal_changed", "this is no longer what was proposed, so ask the Architect again. It would now be: %s %s", now.Effect, now.Price)
	}
	out, err := tool.forms[""].spec.within(tx, in)
	if err != nil {
		return "", nil, err
	}
	result, err := documentOf(out)
	return tx.shown(result), sortedKeys(tx.opened), err
}
