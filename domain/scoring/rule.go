package scoring

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"pawl/domain"
	"pawl/domain/scoring/words"
)

// A test is a compiled rule. Its detail says what was wanted or found.
type test func(Answer) (passed bool, detail string)

// applyRules marks the answer by each rule, or says which rule cannot be applied.
func applyRules(rules []Rule, a Answer) (marks []mark, undecided string) {
	for i, rule := range rules {
		run, err := rule.test()
		if err != nil {
			return nil, fmt.Sprintf("rule %d is not valid", i+1)
		}
		if passed, detail := run(a); passed {
			marks = append(marks, passOrFail(rule.Type, true, fmt.Sprintf("meets rule %d (%s)", i+1, rule.Type), ""))
		} else {
			marks = append(marks, passOrFail(rule.Type, false, fmt.Sprintf("breaks rule %d (%s)", i+1, rule.Type), detail))
		}
	}
	return marks, ""
}

// compiled spares a dataset that repeats a pattern or a schema from compiling
// it for each answer. It is emptied when full, which bounds its memory.
var compiled = struct {
	sync.Mutex
	tests map[Rule]test
}{tests: map[Rule]test{}}

func (r Rule) test() (test, error) {
	if r.Type != "regex" && r.Type != "json_schema" {
		return r.compile()
	}
	compiled.Lock()
	defer compiled.Unlock()
	if run, ok := compiled.tests[r]; ok {
		return run, nil
	}
	run, err := r.compile()
	if err != nil {
		return nil, err
	}
	if len(compiled.tests) >= 256 {
		clear(compiled.tests)
	}
	compiled.tests[r] = run
	return run, nil
}

func (r Rule) compile() (test, error) {
	switch r.Type {
	case "equals":
		return textTest("must equal", r.Value, func(text string) bool { return equal(r.Value, text) }), nil
	case "contains", "not_contains":
		return phraseTest(r.Value, r.Type == "contains")
	case "regex":
		pattern, err := regexp.Compile(r.Value)
		if err != nil {
			return nil, err
		}
		return textTest("must match", r.Value, pattern.MatchString), nil
	case "is_json":
		return func(a Answer) (bool, string) {
			_, ok := parseJSON(a.Text)
			return ok, "must be JSON and nothing else"
		}, nil
	case "json_schema":
		return schemaTest(r.Value)
	case "json_field":
		return fieldTest(r.Field, r.Value)
	case "min_length", "max_length":
		return lengthTest(r.Value, r.Type == "min_length")
	case "max_cost_usd":
		limit, err := domain.ParseMoney(r.Value)
		return func(a Answer) (bool, string) {
			return a.Cost <= limit, fmt.Sprintf("cost $%s; the limit is $%s", a.Cost.Decimal(), limit.Decimal())
		}, err
	case "max_latency_ms":
		limit, err := wholeNumber(r.Value)
		return func(a Answer) (bool, string) {
			return a.Latency <= time.Duration(limit)*time.Millisecond, fmt.Sprintf("took %d ms; the limit is %d", a.Latency.Milliseconds(), limit)
		}, err
	}
	return nil, fmt.Errorf("%.40q is not a type of rule", r.Type)
}

func textTest(must, value string, holds func(text string) bool) test {
	return func(a Answer) (bool, string) { return holds(a.Text), fmt.Sprintf("%s %.200q", must, value) }
}

func phraseTest(phrase string, wanted bool) (test, error) {
	if blank(phrase) {
		return nil, errors.New("it needs a phrase as its value")
	}
	must := "must not contain"
	if wanted {
		must = "must contain"
	}
	return textTest(must, phrase, func(text string) bool { return words.Tokenise(text).Has(phrase) == wanted }), nil
}

func lengthTest(value string, least bool) (test, error) {
	limit, err := wholeNumber(value)
	return func(a Answer) (bool, string) {
		length := utf8.RuneCountInString(strings.TrimSpace(a.Text))
		return length == limit || (length > limit) == least, fmt.Sprintf("is %d characters long; the limit is %d", length, limit)
	}, err
}

func wholeNumber(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number from 0 to 2,000,000,000", text)
	}
	return int(n), nil
}

func schemaTest(text string) (test, error) {
	const name = "pawl:///schema"
	document, ok := parseJSON(text)
	if !ok {
		return nil, errors.New("its schema is not JSON")
	}
	compiler := jsonschema.NewCompiler()
	// The default loader reads files. This one knows no scheme, so a $ref can reach nothing outside.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(name)
	if err != nil {
		return nil, err
	}
	return func(a Answer) (bool, string) {
		value, ok := parseJSON(unfenced(a.Text))
		if !ok {
			return false, "is not JSON"
		}
		if err := schema.Validate(value); err != nil {
			_, faults, _ := strings.Cut(err.Error(), "\n")
			return false, fmt.Sprintf("%.500s", faults)
		}
		return true, ""
	}, nil
}

// fieldTest wants the field to be there and, if a value is given, to equal it.
func fieldTest(path, value string) (test, error) {
	if blank(path) {
		return nil, errors.New("it needs a field, such as order.items.0.id")
	}
	want, isJSON := parseJSON(value)
	return func(a Answer) (bool, string) {
		document, ok := parseJSON(unfenced(a.Text))
		got, found := field(document, path)
		if !ok || !found {
			return false, fmt.Sprintf("has no field %.200q", path)
		}
		text, isText := got.(string)
		passed := value == "" || isText && words.Equal(value, text) || isJSON && sameJSON(want, got)
		return passed, fmt.Sprintf("field %.200q must be %.200q", path, value)
	}, nil
}
