package api

import (
	"cmp"
	"net/http"

	"pawl/domain"
)

// Problem is a refusal in the form of RFC 9457.
type Problem struct {
	Type    string `json:"type"`
	Title   string `json:"title"`
	Status  int    `json:"status"`
	Detail  string `json:"detail"`
	Code    string `json:"code" doc:"Stable, for programs"`
	Field   string `json:"field,omitempty" doc:"The field at fault"`
	Line    int    `json:"line,omitempty" doc:"The line at fault, from 1"`
	Details any    `json:"details,omitempty" doc:"What is needed in order to try again, such as a price"`
}

const (
	codeWrongMethod = "method_not_allowed"
	codeBadJSON     = "invalid_json"
)

var (
	statusOfKind = map[domain.Kind]int{
		domain.Invalid:         http.StatusUnprocessableEntity,
		domain.Unauthenticated: http.StatusUnauthorized,
		domain.Forbidden:       http.StatusForbidden,
		domain.NotFound:        http.StatusNotFound,
		domain.Conflict:        http.StatusConflict,
		domain.TooLarge:        http.StatusRequestEntityTooLarge,
		domain.OverBudget:      http.StatusPaymentRequired,
		domain.Upstream:        http.StatusBadGateway,
		domain.Unavailable:     http.StatusServiceUnavailable,
	}
	statusOfCode = map[string]int{codeWrongMethod: http.StatusMethodNotAllowed, codeBadJSON: http.StatusBadRequest}
)

// problemOf shows a refusal as it is. Of any other error, only the log learns the cause.
func problemOf(err error) *Problem {
	p := &Problem{Status: http.StatusInternalServerError, Code: "internal", Detail: "something went wrong inside Pawl; the server's log has the cause"}
	if refusal := domain.Refusal(err); refusal != nil {
		p = &Problem{
			Status: cmp.Or(statusOfCode[refusal.Code], statusOfKind[refusal.Kind]), Code: refusal.Code,
			Detail: refusal.Error(), Field: refusal.Field, Line: refusal.Line, Details: refusal.Details,
		}
	}
	p.Type, p.Title = "urn:pawl:problem:"+p.Code, http.StatusText(p.Status)
	return p
}

func (p *Problem) Error() string { return p.Detail }

func (p *Problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/problem+json")
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, p.Status, p)
}
