package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/zap"

	"pawl/domain"
	"pawl/domain/access"
	"pawl/handlers"
)

// page is one address of the console.
type page struct {
	path, section string
	template      func() *template.Template
	load          func(*visit) any
}

var pages []*page

// define adds a page, which the template of a name shows under a section of the menu.
func define[T any](path, section, name string, load func(*visit) T) *page {
	p := &page{path: path, section: section, template: parse(name), load: func(v *visit) any { return load(v) }}
	pages = append(pages, p)
	return p
}

var notFound = &page{load: func(v *visit) any {
	v.err = domain.NotFound.Errorf("page_not_found", "there is no page at this address")
	return nil
}}

var errorTemplate = parse("error")

var shared = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

// parse reads a page's template when it is first shown, so that no command pays for the console at its start. A test shows them all.
func parse(name string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.Must(shared().Clone()).ParseFS(files, "templates/pages/"+name+".html"))
	})
}

// visit is one request for a page.
type visit struct {
	*http.Request
	service *handlers.Service
	call    handlers.Call
	// err is the first read that failed. Later ones are skipped, and the page is not shown.
	err error
	// elsewhere, if set, is where to send the browser instead.
	elsewhere string
}

// read runs an operation that the page cannot do without.
func read[In, Out any](v *visit, op *handlers.Operation[In, Out], in In) (out Out) {
	if v.err == nil {
		out, v.err = op.Do(v.Context(), v.service, v.call, &in)
	}
	return out
}

// peek is read for a part that the page can do without. It returns the refusal that stands in its place.
func peek[In, Out any](v *visit, op *handlers.Operation[In, Out], in In) (out Out, refusal *domain.Error) {
	dry := v.call
	dry.DryRun = true
	out, err := op.Do(v.Context(), v.service, dry, &in)
	if refusal = domain.Refusal(err); refusal == nil || refusal.Kind == domain.Unavailable {
		v.err = cmp.Or(v.err, err)
	}
	return out, refusal
}

// maybe is peek for a part that is simply left out.
func maybe[In, Out any](v *visit, op *handlers.Operation[In, Out], in In) *Out {
	if out, refusal := peek(v, op, in); refusal == nil {
		return &out
	}
	return nil
}

// items is the first page of a list that the page can do without.
func items[In, T any](v *visit, op *handlers.Operation[In, handlers.Page[T]], in In) []T {
	list, _ := peek(v, op, in)
	return list.Items
}

func (v *visit) query(name string) string { return v.URL.Query().Get(name) }

func (v *visit) number(name string) int {
	n, _ := strconv.Atoi(cmp.Or(v.PathValue(name), v.query(name))) // the operation says that there is no number 0
	return max(n, 0)
}

func (v *visit) paging(limit int) handlers.Paging {
	return handlers.Paging{After: v.query("after"), Limit: limit}
}

var everything = handlers.Paging{Limit: 1000}

// view is what a template is given.
type view struct {
	Section  string
	Position uint64 // from which the page follows the events
	Caller   access.Caller
	Unread   int // notices
	URL      *url.URL
	Page     any
}

// Lacks says why the viewer may not do something on this page, or is empty.
func (w view) Lacks(permissions ...access.Permission) string {
	if err := w.Caller.Require(permissions...); err != nil {
		return explain(err)
	}
	return ""
}

// Link is this page's address with some of its query changed.
func (w view) Link(namesAndValues ...any) string {
	query := w.URL.Query()
	query.Del("after")
	for i := 0; i+1 < len(namesAndValues); i += 2 {
		name, value := fmt.Sprint(namesAndValues[i]), fmt.Sprint(namesAndValues[i+1])
		if query.Del(name); value != "" {
			query.Set(name, value)
		}
	}
	return (&url.URL{Path: w.URL.Path, RawQuery: query.Encode()}).String()
}

// Follow is the stream of the events that come after the page was read.
func (w view) Follow() string {
	return fmt.Sprint("/v1/events?after=", w.Position)
}

// Query is one value of this page's query.
func (w view) Query(name string) string { return w.URL.Query().Get(name) }

func (c *Console) authenticate(r *http.Request) (handlers.Call, error) {
	secret, err := c.secret(r)
	if err != nil {
		return handlers.Call{}, err
	}
	return c.service.Authenticate(secret)
}

func (c *Console) serve(p *page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Request: r, service: c.service}
		if v.call, v.err = c.authenticate(r); domain.IsKind(v.err, domain.Unauthenticated) {
			http.Redirect(w, r, "/sign-in?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
			return
		}
		shown := view{Section: p.section, Position: c.service.Decisions.Position(), URL: r.URL}
		if v.err == nil {
			shown.Page, shown.Unread = p.load(v), v.unread()
		}
		switch shown.Caller = v.call.Caller; {
		case v.err != nil:
			status := cmp.Or(statuses[cmp.Or(domain.Refusal(v.err), new(domain.Error)).Kind], http.StatusInternalServerError)
			if shown.Page = explain(v.err); status == http.StatusInternalServerError && r.Context().Err() == nil {
				c.log.Error("reading a page", zap.String("page", p.path), zap.Error(v.err))
			}
			c.render(w, status, errorTemplate, "layout", shown)
		case v.elsewhere != "":
			http.Redirect(w, r, v.elsewhere, http.StatusSeeOther)
		default:
			c.render(w, http.StatusOK, p.template, "layout", shown)
		}
	})
}

var statuses = map[domain.Kind]int{
	domain.Invalid: http.StatusBadRequest, domain.Forbidden: http.StatusForbidden, domain.NotFound: http.StatusNotFound,
	domain.Conflict: http.StatusConflict, domain.Unavailable: http.StatusServiceUnavailable,
}

// explain words an error as a sentence. Of a fault, only the log learns the cause.
func explain(err error) string {
	if refusal := domain.Refusal(err); refusal != nil {
		return sentence(refusal.Error())
	}
	return "Something went wrong inside Pawl. The server's log has the cause."
}

func (c *Console) render(w http.ResponseWriter, status int, t func() *template.Template, name string, data any) {
	var body bytes.Buffer
	if err := t().ExecuteTemplate(&body, name, data); err != nil {
		c.log.Error("showing a page", zap.Error(err))
		http.Error(w, explain(err), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // a caller who has gone needs no answer
}

// edition changes whenever a static file does, so that those can be cached for good.
var edition = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "static/*") // the pattern is well formed
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum.Write(content)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func static() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Cache-Control", "no-cache"); strings.HasSuffix(r.URL.RawQuery, edition()) {
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		}
		http.FileServerFS(files).ServeHTTP(w, r)
	})
}
