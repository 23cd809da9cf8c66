package calls

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"pawl/domain"
	"pawl/domain/dataset"
	"pawl/domain/model"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/run"
	"pawl/domain/scoring"
	"pawl/domain/variables"
	"pawl/llm"
)

const (
	agentTimeout = 10 * time.Minute
	agentTries   = 6
)

// AgentRequest is what an agent under test is sent. It holds nothing of what a good answer would be.
type AgentRequest struct {
	Test     bool   `json:"test" doc:"Always true: do nothing that a real user's request would make real"`
	Token    string `json:"test_token,omitempty" doc:"Pass it on with each search of Pawl's knowledge for this answer"`
	Playbook struct {
		Name    string `json:"name"`
		Version int    `json:"version"`
		playbook.Content
		Bound []resource.Text `json:"bound,omitempty"`
	} `json:"playbook" doc:"The variant, with its variables filled in"`
	Case struct {
		Input   string            `json:"input"`
		History []domain.Message  `json:"history,omitempty"`
		Vars    map[string]string `json:"vars,omitempty"`
	} `json:"case"`
}

// AgentReply is what it answers.
type AgentReply struct {
	Answer    *string           `json:"answer"`
	ToolCalls []domain.ToolCall `json:"tool_calls,omitempty"`
	Sources   []agentSource     `json:"sources,omitzero" doc:"What it retrieved. Send it even when empty, or claims are not traced"`
	Usage     struct {
		Cost *domain.Money `json:"cost_usd,omitempty"`
	} `json:"usage,omitzero"`
}

// agentSource is a passage, alone or with its name.
type agentSource scoring.Source

func (s *agentSource) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Text)
	}
	return json.Unmarshal(data, (*scoring.Source)(s))
}

// askAgent tells an outage, which is tried again and never counts as a wrong answer, from a crash, which does.
func (e Examiner) askAgent(ctx context.Context, client *llm.Client, c dataset.Case) (reply, error) {
	request := AgentRequest{Test: true, Token: e.Token}
	request.Playbook.Name, request.Playbook.Version, request.Playbook.Content, request.Playbook.Bound = e.Playbook, e.Version, e.Content, e.Bound
	request.Playbook.Instructions = variables.Render(e.Content.Instructions, c.Vars, e.Content.Vars)
	request.Case.Input, request.Case.History, request.Case.Vars = c.Input, c.History, c.Vars
	body := []byte(quote(request))

	ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(e.Content.TimeoutSeconds*float64(time.Second)), agentTimeout))
	defer cancel()
	for try := 0; ; try++ {
		start := time.Now()
		status, header, answer, err := e.post(ctx, body)
		r := reply{bill: model.Bill{Calls: 1},
			Latency: time.Since(start)}
		dial, _ := errors.AsType[*net.OpError](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return r, e.agentError(llm.CodeTimeout, false, "did not answer in time")
		case dial != nil && dial.Op == "dial", status == http.StatusTooManyRequests, status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
			seconds, _ := strconv.Atoi(header.Get("Retry-After"))
			if try < agentTries-1 && client.Wait(ctx, max(time.Duration(min(seconds, 120))*time.Second, time.Second<<try/2)) == nil {
				continue
			}
			return reply{}, e.agentError(llm.CodeUnavailable, false, "cannot be reached: check its URL, and that it is running")
		case status == http.StatusUnauthorized || status == http.StatusForbidden:
			return reply{}, e.agentError(llm.CodeKeyRefused, true, "refused Pawl's key: check "+cmp.Or(e.Agent.KeyVariable, "its key_variable"))
		case status/100 == 3 || status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
			return reply{}, e.agentError(llm.CodeBadEndpoint, true, fmt.Sprintf("answered HTTP %d: check its URL", status))
		case err != nil:
			r.crash = "the agent cut the connection"
		case status/100 != 2:
			r.crash = fmt.Sprintf("the agent failed with HTTP %d", status)
		case !r.read(answer) && e.Probing:
			return r, e.agentError(llm.CodeBadEndpoint, true, `must reply with JSON such as {"answer": "..."}, of at most 4 MB`)
		}
		return r, nil
	}
}

func (e Examiner) agentError(code string, fatal bool, what string) error {
	return &llm.Error{Code: code, Fatal: fatal, Message: fmt.Sprintf("the agent %q %s", e.Agent.Name, what)}
}

func (e Examiner) post(ctx context.Context, body []byte) (status int, header http.Header, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.Agent.URL, bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Pawl-Test", "true")
	response, err := httpClient(e.agentKey).Do(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, run.MaxBytes))
	return response.StatusCode, response.Header, answer, err
}

// read takes in an agent's reply, and reports whether it was one.
func (r *reply) read(body []byte) bool {
	var said AgentReply
	if json.Unmarshal(body, &said) != nil || said.Answer == nil && said.ToolCalls == nil {
		r.crash = "the agent's reply has no answer"
		return false
	}
	r.Text, r.ToolCalls = *cmp.Or(said.Answer, new("")), said.ToolCalls
	if r.priced = said.Usage.Cost != nil; r.priced {
		r.Cost = *said.Usage.Cost
	}
	if said.Sources != nil {
		r.sources = []scoring.Source{}
	}
	for _, source := range said.Sources {
		r.sources = append(r.sources, scoring.Source{Name: cmp.Or(source.Name, "a retrieved passage"), Text: source.Text})
	}
	return true
}
