package llm

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pawl/domain"
)

type verdict struct {
	Reason string  `json:"reason" doc:"Why"`
	Winner string  `json:"winner" enum:"a,b"`
	Score  int     `json:"score" minimum:"1" maximum:"5"`
	Faults []fault `json:"faults" maxItems:"2"`
}

type fault struct {
	Grave bool `json:"grave"`
}

const validVerdict = `{"reason":"clear","winner":"a","score":4,"faults":[]}`

func TestSchema(t *testing.T) {
	type loose struct {
		fault
		Levels []int              `json:"levels" enum:"1,2"`
		Note   *string            `json:"note,omitempty" minLength:"1"`
		Shares map[string]float64 `json:"shares"`
		Value  json.RawMessage
		Unused string `json:"-"`
	}
	for _, test := range []struct {
		of     reflect.Type
		strict bool
		want   string
	}{
		{reflect.TypeFor[verdict](), true, `{"type":"object","properties":{
			"reason":{"type":"string","description":"Why"},
			"winner":{"type":"string","enum":["a","b"]},
			"score":{"type":"integer","minimum":1,"maximum":5},
			"faults":{"type":"array","maxItems":2,"items":
				{"type":"object","properties":{"grave":{"type":"boolean"}},"required":["grave"],"additionalProperties":false}}},
			"required":["reason","winner","score","faults"],"additionalProperties":false}`},
		{reflect.TypeFor[loose](), false, `{"type":"object","properties":{
			"grave":{"type":"boolean"},
			"levels":{"type":"array","items":{"type":"integer","enum":[1,2]}},
			"note":{"type":"string","minLength":1},
			"shares":{"type":"object","additionalProperties":{"type":"number"}},
			"Value":{}},
			"required":["grave","levels","shares","Value"],"additionalProperties":false}`},
	} {
		got := shapeOf(test.of)
		if diff := cmp.Diff(strings.Join(strings.Fields(test.want), ""), string(got.json)); diff != "" {
			t.Error(diff)
		}
		if got.format().JSONSchema.Strict != test.strict {
			t.Errorf("%v: want strict = %v", test.of, test.strict)
		}
	}
}

func TestASchemaThatQuotesDoNotCoverIsRefused(t *testing.T) {
	if _, err := compile(&schema{Description: strings.Repeat("x", maxSchemaBytes)}); err == nil {
		t.Error("it compiled")
	}
}

func TestAskDescribesTheShapeInOneSystemMessage(t *testing.T) {
	s := shapeOf(reflect.TypeFor[verdict]())
	description := shapeInstruction + string(s.json)
	system, user := domain.Message{Role: "system", Content: "Judge."}, domain.Message{Role: "user", Content: "Hi"}
	for want, given := range map[string][]domain.Message{description: {user}, "Judge.\n\n" + description: {system, user}} {
		before := slices.Clone(given)
		if diff := cmp.Diff([]domain.Message{{Role: "system", Content: want}, user}, s.describe(given)); diff != "" {
			t.Error(diff)
		}
		if !slices.Equal(given, before) {
			t.Error("the caller's messages were changed")
		}
	}
}

var tolerated = []string{
	validVerdict,
	"```json\n" + validVerdict + "\n```",
	"Here it is:\n```\n" + validVerdict + "\n```\nAnything else?",
	"<think>```{}```</think>\n" + validVerdict,
	`{"reason":"clear","winner":"a","score":4.0,"faults":null}`,
	`{"reason":"clear","winner":"a","score":4,"faults":[],"SCORE":99,"aside":"` + "```{}```" + `"}`,
}

func TestAskTolerates(t *testing.T) {
	for _, text := range tolerated {
		r := newRig(t, says(text))
		got, bill, err := Ask[verdict](t.Context(), r.Client, r.profile, question)
		if err != nil || !cmp.Equal(got, verdict{"clear", "a", 4, []fault{}}) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
		wantBill(t, bill, usualBill)
	}
}

func TestAskTakesNullForAnOptionalField(t *testing.T) {
	r := newRig(t, says(`{"note":null,"counts":{"a":1}}`))
	got, _, err := Ask[struct {
		Note   string         `json:"note,omitempty" minLength:"1"`
		Counts map[string]int `json:"counts"`
	}](t.Context(), r.Client, r.profile, question)
	if err != nil || got.Counts["a"] != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestABadReplyIsBilledButIsNoResult(t *testing.T) {
	with := func(old, replacement string) http.HandlerFunc {
		return says(strings.Replace(validVerdict, old, replacement, 1))
	}
	for _, test := range []struct {
		step         http.HandlerFunc
		code, advice string
	}{
		{finishes("length", validVerdict), CodeCutOff, "4096 tokens"},
		{says(""), CodeInvalid, "is not JSON"},
		{says("The secret answer says " + validVerdict), CodeInvalid, "is not JSON"},
		{says(strings.Repeat("```json\n"+validVerdict+"\n```\n", 2)), CodeInvalid, "is not JSON"},
		{says("null"), CodeInvalid, "is not a JSON object"},
		{with(`"score"`, `"secret"`), CodeInvalid, "lacks score"},
		{with("4", "6"), CodeInvalid, "maximum rule of score"},
		{with("4", "0"), CodeInvalid, "minimum rule of score"},
		{with("4", "null"), CodeInvalid, "type rule of score"},
		{with("4", "3.5"), CodeInvalid, "type rule of score"},
		{with(`"a"`, `"secret"`), CodeInvalid, "enum rule of winner"},
		{with("[]", "[{}]"), CodeInvalid, "lacks grave"},
		{with("[]", `[{"grave":"secret"}]`), CodeInvalid, "type rule of faults/items/grave"},
	} {
		r := newRig(t, test.step)
		got, bill, err := Ask[verdict](t.Context(), r.Client, r.profile, question)
		wantError(t, err, test.code, test.advice)
		wantBill(t, bill, usualBill)
		r.wantTries(t, 1)
		if !cmp.Equal(got, verdict{}) {
			t.Errorf("%s, yet the result is %+v", err, got)
		}
	}
}

func TestAskLearnsToDoWithoutAResponseFormat(t *testing.T) {
	for status, body := range map[int]string{
		http.StatusBadRequest:          `{"error":{"message":"Invalid request"}}`,
		http.StatusInternalServerError: `{"error":{"message":"response_format.type should be 'text' or 'json_object'"}}`,
	} {
		r := newRig(t, responds(status, body), says(validVerdict))
		for range 2 {
			_, bill, err := Ask[verdict](t.Context(), r.Client, r.profile, question)
			if err != nil {
				t.Fatal(err)
			}
			wantBill(t, bill, usualBill)
		}
		r.wantSent(t, `"type":"json_schema"`, true, false, false)
		r.wantSent(t, "must match this JSON Schema", true, true, true)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range tolerated {
		f.Add(seed)
	}
	s := shapeOf(reflect.TypeFor[verdict]())
	f.Fuzz(func(t *testing.T, text string) {
		var got verdict
		if s.decode(stripThinking(text), &got) != nil {
			return
		}
		if got.Score < 1 || got.Score > 5 || got.Winner != "a" && got.Winner != "b" || len(got.Faults) > 2 {
			t.Errorf("%q was accepted as %+v", text, got)
		}
	})
}
