package api

import (
	"bytes"
	"io"
	"net/http"

	"go.uber.org/zap"

	"pawl/domain/access"
	"pawl/handlers"
	"pawl/handlers/mcp"
)

// MCPPath is where the tools are served. It speaks its own protocol, so OpenAPI leaves it out.
const MCPPath = "/mcp"

// tools holds MCP requests to the same keys and limits as all others, and words their refusals alike.
func (s *server) tools() http.Handler {
	return s.keyed("mcp", access.Serve, func(w http.ResponseWriter, r *http.Request, call handlers.Call) error {
		body, err := readAll(w, r, &handlers.Spec{MaxBody: mcp.MaxMessage})
		if err != nil {
			return err
		}
		if tooDeep(body) {
			return errTooDeep
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		mcp.Handler(s.service, call, func(tool string, err error) any {
			problem := problemOf(err)
			if problem.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
				s.log.Error("request failed", zap.String("tool", tool), zap.Error(err))
			}
			return problem
		}).ServeHTTP(w, r)
		return nil
	})
}
