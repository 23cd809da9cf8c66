// Package console is the web console. Its pages read through the same operations
// as the API, and its forms are sent to the API itself, so it has no rules of its own.
package console

import (
	"embed"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"pawl/handlers"
)

//go:embed static templates
var files embed.FS

// policy lets nothing run or load that the binary does not serve itself.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Console serves the pages, and passes all else on to the API.
type Console struct {
	service *handlers.Service
	log     *zap.Logger
	api     http.Handler
	pages   *http.ServeMux
	guard   http.CrossOriginProtection
}

// New puts the console in front of the API.
func New(service *handlers.Service, api http.Handler, log *zap.Logger) *Console {
	c := &Console{service: service, log: log, api: api, pages: http.NewServeMux()}
	for _, p := range pages {
		c.pages.Handle("GET "+p.path, c.serve(p))
	}
	c.pages.Handle("GET /static/", static())
	c.pages.HandleFunc("GET /sign-in", c.showSignIn)
	c.pages.HandleFunc("POST /sign-in", c.signIn)
	c.pages.HandleFunc("POST /sign-out", c.signOut)
	c.pages.HandleFunc("POST /diff", c.redrawDiff)
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isAPI := strings.HasPrefix(r.URL.Path, "/v1/")
	if isAPI && (r.Header["Authorization"] != nil || r.Header["Cookie"] == nil) {
		c.api.ServeHTTP(w, r)
		return
	}
	_, pattern := c.pages.Handler(r)
	if !isAPI && pattern == "" && !strings.Contains(r.Header.Get("Accept"), "text/html") {
		c.api.ServeHTTP(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	switch {
	case c.guard.Check(r) != nil:
		http.Error(w, "This request came from another site, and was refused.", http.StatusForbidden)
	case isAPI:
		// Only the console's own script can send this header with the cookie: for anyone else's, the browser would ask first.
		if secret, err := c.secret(r); err == nil && (r.Method == http.MethodGet || r.Header.Get("Pawl-Console") != "") {
			r.Header.Set("Authorization", "Bearer "+secret)
		}
		c.api.ServeHTTP(w, r)
	case pattern != "":
		c.pages.ServeHTTP(w, r)
	case r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || r.URL.Path == "/openapi.json":
		c.api.ServeHTTP(w, r)
	default:
		c.serve(notFound).ServeHTTP(w, r)
	}
}
