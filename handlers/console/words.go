package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"pawl/domain"
	"pawl/domain/patch"
	"pawl/domain/playbook"
)

// functions are what templates may call.
var functions = template.FuncMap{
	"edition": edition, "icon": icon, "badge": badge, "look": lookOf, "blocked": blocked, "when": when,
	"path": path, "json": compact, "indented": indented, "pair": pair, "list": func(items ...any) []any { return items },
	"count": domain.Count, "percent": percent, "sentence": sentence, "words": inWords, "clip": clip, "gist": gist, "join": joined,
	"fold": func(pieces []patch.Piece) []patch.Piece { return patch.Fold(pieces, 3) }, "add": func(a, b int) int { return a + b },
	"has":    slices.Contains[[]int],
	"amount": amount, "minus": func(a, b any) float64 { return amount(a) - amount(b) }, "trim": strings.TrimSpace, "between": patch.Words,
	"verbatim": verbatim, "names": names,
	"sides": sidesOf, "configuration": configuration, "share": share, "bar": bar, "sparkline": sparkline, "chart": chart,
}

// path makes an address from a pattern, and names that may hold any character.
func path(pattern string, names ...any) string {
	for i, name := range names {
		names[i] = url.PathEscape(fmt.Sprint(name))
	}
	return fmt.Sprintf(pattern, names...)
}

// pair passes several values to a template, by name.
func pair(namesAndValues ...any) map[string]any {
	named := map[string]any{}
	for i := 0; i+1 < len(namesAndValues); i += 2 {
		named[fmt.Sprint(namesAndValues[i])] = namesAndValues[i+1]
	}
	return named
}

func compact(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

func indented(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // the template does that
	err := encoder.Encode(value)
	return strings.TrimSpace(text.String()), err
}

// configuration writes content as JSON, without the fields that are empty.
func configuration(content playbook.Content) (string, error) {
	var fields map[string]json.RawMessage
	text, err := json.Marshal(content)
	err = cmp.Or(err, json.Unmarshal(text, &fields))
	if delete(fields, "instructions"); err != nil {
		return "", err
	}
	return indented(fields)
}

// verbatim writes a textarea's text. HTML would otherwise lose its first newline, and every carriage return.
func verbatim(text string) template.HTML {
	return template.HTML("\n" + strings.ReplaceAll(template.HTMLEscapeString(text), "\r", "&#13;")) //nolint:gosec // it is escaped
}

// names lists, as JSON, the names of some things.
func names(list any) (string, error) {
	all := []string{}
	for _, item := range reflect.ValueOf(list).Seq2() {
		all = append(all, item.FieldByName("Name").String())
	}
	return compact(all)
}

func joined(list any, between string) string {
	var parts []string
	for _, item := range reflect.ValueOf(list).Seq2() {
		parts = append(parts, fmt.Sprint(item))
	}
	return strings.Join(parts, between)
}

// percent writes a share, or a dash for one that is not known.
func percent(share any) string {
	if value := reflect.Indirect(reflect.ValueOf(share)); value.IsValid() {
		return domain.Percent(value.Float())
	}
	return "–"
}

func inWords(code any) string {
	return strings.NewReplacer("_", " ", ".", ": ").Replace(fmt.Sprint(code))
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if text == "" {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

func clip(characters int, text string) string {
	if short := fmt.Sprintf("%.*s", characters, text); short != text {
		return strings.TrimSpace(short) + "…"
	}
	return text
}

// gist is a rationale without its list of misses, which is shown apart.
func gist(rationale string) string {
	lines := slices.DeleteFunc(strings.Split(rationale, "\n"), func(line string) bool { return strings.HasPrefix(line, "- Sample ") })
	return strings.Join(lines, "\n")
}

// when writes a time in UTC. The script rewrites it for the reader's own clock.
func when(t time.Time) template.HTML {
	return template.HTML(fmt.Sprintf(`<time datetime="%s">%s</time>`, t.UTC().Format(time.RFC3339), t.UTC().Format("2 Jan 2006 15:04 UTC"))) //nolint:gosec // it holds only a time
}

// blocked disables a button for the first of some reasons, if there is one. It can still be focused, and says why.
func blocked(reasons ...string) template.HTMLAttr {
	if reason := cmp.Or(reasons...); reason != "" {
		return template.HTMLAttr(fmt.Sprintf(`aria-disabled="true" title="%s"`, template.HTMLEscapeString(sentence(reason)))) //nolint:gosec // it is escaped
	}
	return ""
}

func icon(name string) template.HTML {
	return template.HTML(fmt.Sprintf(`<svg class="icon" aria-hidden="true"><use href="/static/icons.svg?%s#%s"/></svg>`, edition(), template.HTMLEscapeString(name))) //nolint:gosec // it is escaped
}

// look is how a state is shown: never by its colour alone.
type look struct {
	Tone, Icon, Label string
}

var looks = map[string]look{
	"live": {"good", "dot", "Live"}, "candidate": {"info", "flask", "Candidate"}, "retired": {"plain", "archive", "Retired"},
	"rejected": {"plain", "x", "Rejected"}, "rolled_back": {"bad", "undo", "Rolled back"}, "confirmed": {"good", "check", "Confirmed"},

	"better": {"good", "check", "Better"}, "promising": {"info", "trend", "Promising, not proved"}, "no_difference": {"plain", "equal", "No difference"},
	"inconclusive": {"warn", "question", "Inconclusive"}, "invalid": {"warn", "question", "Invalid"}, "not_proved": {"plain", "equal", "Not proved"},
	"regressions": {"bad", "alert", "Regressions"}, "worse": {"bad", "x", "Worse"},

	"passed": {"good", "check", "Passed"}, "failed": {"bad", "x", "Failed"}, "undecided": {"warn", "question", "Undecided"},
	"fixed": {"good", "check", "Fixed"}, "broken": {"bad", "x", "Broken"}, "healthy": {"good", "check", "Healthy"}, "weak": {"bad", "alert", "Weak"},

	"queued": {"info", "spin", "Queued"}, "running": {"info", "spin", "Running"}, "waiting": {"warn", "hand", "Needs you"}, "ready": {"good", "hand", "Ready to accept"},
	"stopped": {"warn", "pause", "Stopped"}, "accepted": {"good", "check", "Accepted"}, "published": {"good", "check", "Published"},
	"discarded": {"plain", "x", "Discarded"}, "cancelled": {"plain", "x", "Cancelled"}, "stale": {"plain", "clock", "Stale"},
	"approved": {"good", "check", "Approved"}, "declined": {"plain", "x", "Declined"},
	"dismissed": {"plain", "x", "Dismissed"}, "replaced": {"plain", "archive", "Unavailable"}, "attention": {"warn", "alert", "Needs attention"},

	"up": {"good", "up", "Up"}, "down": {"bad", "down", "Down"}, "over_budget": {"bad", "alert", "Over budget"}, "blocked": {"bad", "pause", "Blocked"},
	"open": {"warn", "question", "Open"}, "covered": {"good", "check", "Covered"},
	"draft_writing": {"info", "spin", "Drafting"}, "draft_waiting": {"info", "file", "Drafted"}, "draft_stale": {"warn", "clock", "Stale draft"},
	"draft_adding": {"info", "spin", "Adding"}, "draft_added": {"good", "check", "Added"}, "draft_failed": {"bad", "x", "Not drafted"},
	"draft_erased": {"plain", "x", "Draft erased"}, "unsupported": {"warn", "alert", "Unsupported"}, "void": {"plain", "x", "Void"},
	"improves": {"good", "trend", "Improves"}, "risks": {"warn", "alert", "Risks"}, "removes": {"bad", "minus", "Removes"},
	"held_out": {"info", "lock", "Held out"}, "holdout": {"info", "lock", "Held out"}, "training": {"plain", "book", "Training"}, "train": {"plain", "book", "Training"},
	"excluded": {"plain", "minus", "Excluded"},
	"playbook": {"info", "book", "Playbook"}, "knowledge": {"warn", "question", "Missing knowledge"}, "not_a_problem": {"plain", "check", "Not a problem"},
}

func lookOf(state any) look {
	words := inWords(state)
	return cmp.Or(looks[fmt.Sprint(state)], look{"plain", "dot", strings.TrimSuffix(sentence(words), ".")})
}

func badge(state any) template.HTML {
	l := lookOf(state)
	return template.HTML(`<span class="badge `+l.Tone+`">`) + icon(l.Icon) + template.HTML(template.HTMLEscapeString(l.Label)+"</span>") //nolint:gosec // it is escaped
}
