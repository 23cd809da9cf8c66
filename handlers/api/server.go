// Package api serves the catalogue of operations over HTTP, describes it in
// OpenAPI, and has the client that the CLI uses.
package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/domain/installation"
	"pawl/handlers"
)

type server struct {
	service  *handlers.Service
	log      *zap.Logger
	closing  <-chan struct{}
	requests *prometheus.CounterVec
}

// New returns the handler of the whole API. Event streams end when closing is closed.
func New(service *handlers.Service, chat Gateway, metrics *prometheus.Registry, log *zap.Logger, closing <-chan struct{}) http.Handler {
	s := &server{service: service, log: log, closing: closing, requests: promauto.With(metrics).NewCounterVec(
		prometheus.CounterOpts{Name: "pawl_requests_total", Help: "Requests by operation and status."}, []string{"operation", "status"})}
	mux := http.NewServeMux()
	for _, spec := range handlers.Catalogue {
		if spec.Route != "" {
			mux.Handle(spec.Route, s.operation(spec))
		}
	}
	mux.Handle(chatSpec.Route, s.chat(chat))
	mux.Handle(MCPPath, s.tools())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, health{"ok"})
	})
	mux.Handle("GET /readyz", s.handle("ready", func(w http.ResponseWriter, r *http.Request) error {
		if err := service.Ready(r.Context()); err != nil {
			return err
		}
		writeJSON(w, http.StatusOK, health{"ready"})
		return nil
	}))
	description, scrape := sync.OnceValue(OpenAPI), promhttp.HandlerFor(metrics, promhttp.HandlerOpts{})
	mux.Handle("GET /openapi.json", s.keyed("openapi", access.Serve, func(w http.ResponseWriter, _ *http.Request, _ handlers.Call) error {
		writeJSON(w, http.StatusOK, description())
		return nil
	}))
	mux.Handle("GET /metrics", s.keyed("metrics", access.Read, func(w http.ResponseWriter, r *http.Request, call handlers.Call) error {
		if len(call.Caller.Key.Playbooks) > 0 {
			return access.ErrOutOfScope
		}
		if err := call.Caller.Require(access.Read); err != nil { // a grant is not enough
			return err
		}
		if call.Caller.Workspace != installation.DefaultWorkspace {
			return domain.Forbidden.Errorf("forbidden", "metrics cover every workspace, so they need a key of the default one")
		}
		scrape.ServeHTTP(w, r)
		return nil
	}))
	mux.Handle("/", s.keyed("unknown", access.Serve, func(w http.ResponseWriter, r *http.Request, _ handlers.Call) error { return noRoute(mux, w, r) }))
	return mux
}

type health struct {
	Status string `json:"status"`
}

// handle answers with a problem if serve fails.
func (s *server) handle(name string, serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	succeeded := s.requests.WithLabelValues(name, "2xx")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if err == nil {
			succeeded.Inc()
			return
		}
		problem := problemOf(err)
		if s.requests.WithLabelValues(name, strconv.Itoa(problem.Status)).Inc(); problem.Status >= 500 && r.Context().Err() == nil {
			s.log.Error("request failed", zap.String("operation", name), zap.Error(err))
		}
		if r.URL.Path == chatPath {
			problem.writeAsOpenAI(w)
		} else {
			problem.write(w)
		}
	})
}

// keyed is handle for a caller with a permission on something. Anyone else is refused before their body is read.
func (s *server) keyed(name string, needs access.Permission, serve func(http.ResponseWriter, *http.Request, handlers.Call) error) http.Handler {
	return s.handle(name, func(w http.ResponseWriter, r *http.Request) error {
		call, err := s.service.Authenticate(bearer(r))
		if needs == access.Anyone {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			return serve(w, r, handlers.Call{})
		}
		if err == nil {
			err = call.Caller.RequireSomewhere(needs)
		}
		if err != nil {
			return err
		}
		return serve(w, r, call)
	})
}

func bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

func (s *server) operation(spec *handlers.Spec) http.Handler {
	layout := layoutOf(spec)
	return s.keyed(spec.Name, spec.Needs, func(w http.ResponseWriter, r *http.Request, call handlers.Call) (err error) {
		in := reflect.New(spec.In)
		if call.DryRun, err = layout.read(w, r, in.Elem()); err != nil {
			return err
		}
		if query, ok := in.Interface().(*handlers.EventQuery); ok && strings.Contains(r.Header.Get("Accept"), eventStream) {
			return s.stream(w, r, *query)
		}
		call.IdempotencyKey = r.Header.Get("Idempotency-Key")
		out, err := spec.Invoke(r.Context(), s.service, call, in.Interface())
		switch document, raw := out.(rawOutput); {
		case err != nil:
			return err
		case raw && document.Raw().Write != nil:
			s.writeLong(w, r, document.Raw())
		case raw:
			writeDocument(w, r, document.Raw())
		case spec.Status == http.StatusNoContent:
			w.WriteHeader(spec.Status)
		default:
			writeJSON(w, spec.Status, out)
		}
		return nil
	})
}

type rawOutput interface{ Raw() *handlers.Document }

func writeDocument(w http.ResponseWriter, r *http.Request, document *handlers.Document) {
	header, held := w.Header(), r.Header.Get("If-None-Match")
	if document.ETag == "" {
		header.Set("X-Content-Type-Options", "nosniff")
	} else if header["Etag"] = []string{document.ETag}; held == "*" || strings.Contains(held, document.ETag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	header["Content-Type"], header["Content-Length"] = []string{document.ContentType}, []string{strconv.Itoa(len(document.Body))}
	_, _ = w.Write(document.Body) // a caller who has gone needs no answer
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // as in writeDocument
}

// noRoute tells an unknown path from a known one with the wrong method.
func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return domain.NotFound.Errorf("route_not_found", "there is no route %.200q; they are all described at /openapi.json", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return domain.Invalid.Errorf(codeWrongMethod, "this route takes %s", strings.Join(allowed, " or "))
}
