package knowledge

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAProbeGivesThePlainCosine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimensions := range []int{1, 7, 8, 13, 384, 4096} {
		for _, draw := range []func() float32{func() float32 { return float32(random.NormFloat64()) }, func() float32 { return 1 }, func() float32 { return -1 }} {
			x, y := make([]float32, dimensions), make([]float32, dimensions)
			var dot, xx, yy float64
			for i := range x {
				x[i], y[i] = draw(), 1+float32(random.NormFloat64())/2
				dot, xx, yy = dot+float64(x[i]*y[i]), xx+float64(x[i]*x[i]), yy+float64(y[i]*y[i])
			}
			v, w := Quantise(x), Quantise(y)
			probe := v.Probe()
			if got, exact := probe.Cosine(w, w.Norm()), dot/math.Sqrt(xx*yy); got != v.Cosine(w) || math.Abs(got-exact) > 0.01 {
				t.Errorf("in %d dimensions the probe gives %v, the bytes %v and the floats %v", dimensions, got, v.Cosine(w), exact)
			}
		}
	}
}

func TestSplittingKeepsHeadingsAndLosesNothing(t *testing.T) {
	texts := func(passages []Passage) (all []string) {
		for _, p := range passages {
			all = append(all, p.Text)
		}
		return all
	}
	title, passages := split("# Shop\r\n## Returns\nA month.\n```\n# a comment\n```\n## Closed on Sundays\n## Fees\nNone.")
	want := []string{"Shop > Returns\nA month.\n```\n# a comment\n```", "Shop > Closed on Sundays", "Shop > Fees\nNone."}
	if got := texts(passages); title != "Shop" || !slices.Equal(got, want) {
		t.Errorf("got %q with %q", title, got)
	}
	for _, long := range []string{strings.Repeat("One more sentence. ", 200), strings.Repeat("退款", 1000)} {
		_, passages := split(long)
		tight := func(text string) string { return strings.ReplaceAll(text, " ", "") }
		if tight(strings.Join(texts(passages), "")) != tight(long) || slices.ContainsFunc(passages, func(p Passage) bool { return len(p.Text) > maxPassage || !utf8.ValidString(p.Text) }) {
			t.Errorf("%.20q was split into %q", long, texts(passages))
		}
	}
}

func TestKeywords(t *testing.T) {
	for question, want := range map[string]string{
		"How do I cancel my payments?": "cancel payment",
		"Cancelled ＰＡＹＭＥＮＴ":            "cancel payment",
		"怎么申请退款？":                      "申请 请退 退款",
		"我的猫, VIP会员":                   "vip 会员 猫",
	} {
		if got := strings.Join(Keywords(question), " "); got != want {
			t.Errorf("%s: got %q, want %q", question, got, want)
		}
	}
}

func TestGuessesBecomeBlanks(t *testing.T) {
	const known = "The limit is 250 dollars. See https://shop.example/limits."
	for text, want := range map[string]string{
		"The limit is 250, or [[10 more]].":          "The limit is 250, or [[10 more]].",
		"3. Send 25, and never over 250.":            "3. Send [[the number]], and never over 250.",
		"See https://shop.example/fees for the rest": "See [[the URL]] for the rest",
	} {
		if got, _ := BlankGuesses(text, known); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
