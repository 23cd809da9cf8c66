package report

import (
	"crypto/sha256"
	_ "embed" // for the page and its style
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"time"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"percent": func(score float64) string { return share(score, 1) },
		"excerpt": func(text string) string { return excerpt(text, quoteColumns) },
		"valid":   func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") },
	}).Parse(pageSource))
)

// HTML writes the whole report as one page that runs and fetches nothing.
func HTML(w io.Writer, r Report) error {
	hash := sha256.Sum256([]byte(pageStyle))
	return pageTemplate.Execute(w, struct {
		outline
		Gate      string
		Started   time.Time
		Style     template.CSS
		StyleHash string
	}{r.outline(), r.Gate.Status, r.Started.UTC(), template.CSS(pageStyle), base64.StdEncoding.EncodeToString(hash[:])})
}
