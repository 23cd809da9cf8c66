package api

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/handlers"
)

// Gateway answers a request for a chat completion. If it returns an error, it has written nothing.
type Gateway func(w http.ResponseWriter, r *http.Request, call handlers.Call, body []byte) error

const chatPath = "/v1/chat/completions"

// chatSpec is not in the catalogue, because the route speaks OpenAI's protocol instead of Pawl's.
var chatSpec = handlers.Spec{
	Name: "create_chat_completion", Route: "POST " + chatPath, Needs: access.Serve, Also: []access.Permission{access.Report},
	Summary: "Answer with a playbook, as OpenAI's route of this name would, and record the run",
	In:      reflect.TypeFor[handlers.With[chatRequest]](), Out: reflect.TypeFor[map[string]any](),
	Status: http.StatusOK, MaxBody: 32 << 20,
	Reads: true, // which keeps dry_run and Idempotency-Key out of its description
}

// chatRequest describes the fields that Pawl reads.
type chatRequest struct {
	_        struct{}          `additionalProperties:"true"`
	Model    string            `json:"model" doc:"playbook/NAME, or playbook/NAME@environment"`
	Messages []map[string]any  `json:"messages"`
	Metadata map[string]string `json:"metadata,omitempty" doc:"Values for the playbook's variables. Those that it uses are not forwarded"`
	User     string            `json:"user,omitempty" doc:"The run's person"`
	Stream   bool              `json:"stream,omitempty"`
}

// chatRefusal is a refusal in the form that OpenAI's SDKs read.
type chatRefusal struct {
	Error chatError `json:"error"`
}

type chatError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
}

func (s *server) chat(complete Gateway) http.Handler {
	return s.keyed(chatSpec.Name, chatSpec.Needs, func(w http.ResponseWriter, r *http.Request, call handlers.Call) error {
		if r.URL.RawQuery != "" && r.URL.Query().Has(dryRun) {
			return domain.BadField(dryRun, "is not possible on this route, which always calls the model")
		}
		body, err := readAll(w, r, &chatSpec)
		if err != nil {
			return err
		}
		return complete(w, r, call, body)
	})
}

func (p *Problem) writeAsOpenAI(w http.ResponseWriter) {
	status, refusal := p.Status, chatError{Message: p.Detail, Type: "server_error", Code: p.Code}
	if status < http.StatusInternalServerError {
		refusal.Type = "invalid_request_error"
		w.Header().Set("X-Should-Retry", "false") // the SDKs would repeat a 409
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusUnprocessableEntity:
		status = http.StatusBadRequest
	}
	if p.Field != "" {
		refusal.Param = &p.Field
	}
	writeJSON(w, status, chatRefusal{refusal})
}

func describeChat(registry huma.Registry) *huma.Operation {
	op, text := layoutOf(&chatSpec).describe(registry), &huma.Schema{Type: huma.TypeString}
	answer := op.Responses["200"]
	answer.Description, answer.Content[eventStream] = "The provider's completion, or its chunks, unchanged", &huma.MediaType{Schema: text}
	answer.Headers = map[string]*huma.Param{
		"Pawl-Run-Id":  {Description: "The run that records this call", Schema: text},
		"Pawl-Version": {Description: "The version of the playbook that answered", Schema: text},
	}
	op.Responses["default"] = &huma.Response{
		Description: "Pawl's refusal, or the provider's own, unchanged",
		Content:     media("application/json", registry.Schema(reflect.TypeFor[chatRefusal](), true, "")),
	}
	return op
}
