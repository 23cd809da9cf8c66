package patch

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

// No line is part of another, and there are few, so that most texts repeat some.
var stock = []string{"Ask for the order number.", "- Check `status` first.", "Say “sorry” once.", "请先核对订单号。", "退款需要三个工作日。", "## Steps", "Sign off 🙂"}

// page is a text, and one of its lines to change.
type page struct {
	lines   []string
	newline string
	chosen  int
}

func drawPage(t *rapid.T) page {
	lines := rapid.SliceOfN(rapid.SampledFrom(stock), 1, 40).Draw(t, "lines")
	return page{lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"), rapid.IntRange(0, len(lines)-1).Draw(t, "chosen")}
}

func (p page) text() string { return strings.Join(p.lines, p.newline) + p.newline }

func (p page) with(i int, lines ...string) page {
	p.lines = slices.Concat(p.lines[:i], lines, p.lines[i+1:])
	return p
}

func (p page) edit(with string) Edit {
	start := len(strings.Join(p.lines[:p.chosen], "")) + p.chosen*len(p.newline)
	return Replace(p.text(), At(p.text(), start, start+len(p.lines[p.chosen])), with)
}

func TestUndoRestoresTheExactBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPage(t)
		words := rapid.OneOf(rapid.SampledFrom(stock), rapid.Just(""), rapid.Just("One.\nTwo."), rapid.String()).Draw(t, "words")
		for _, edit := range []Edit{p.edit(words), Append(p.text(), words), p.edit("").Reworded(words)} {
			edited, undo, fits := edit.Apply(p.text())
			if restored, _, undone := undo.Apply(edited); !fits || !undone || restored != p.text() {
				t.Fatalf("%q came back as %q", p.text(), restored)
			}
		}
	})
}

func TestTheIntendedTwinChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPage(t)
		if got, _, _ := p.edit("New.\n新的。").Apply(p.text()); got != p.with(p.chosen, "New.", "新的。").text() {
			t.Fatalf("line %d was meant, and the text is %q", p.chosen, got)
		}
	})
}

func TestAnEditElsewhereLeavesItAttached(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPage(t)
		edit, since := p.edit("New."), p
		// Any number of other lines change, as long as none is a twin, whose loss could hide which was meant.
		for i, line := range p.lines {
			if line != p.lines[p.chosen] && rapid.Bool().Draw(t, "reworded") {
				since = since.with(i, rapid.SampledFrom([]string{"", "By hand.", "手工修改。" + p.newline + "And a longer line, also by hand."}).Draw(t, "as"))
			}
		}
		if got, _, _ := edit.Apply(since.text()); got != since.with(p.chosen, "New.").text() {
			t.Fatalf("line %d of %q was meant, and the text is %q", p.chosen, since.text(), got)
		}
	})
}

func TestRewordingATwinLeavesItAttached(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPage(t)
		other := rapid.IntRange(0, len(p.lines)-1).Draw(t, "other")
		if other == p.chosen {
			return
		}
		since := p.with(other, "By hand.")
		if got, _, _ := p.edit("New.").Apply(since.text()); got != since.with(p.chosen, "New.").text() {
			t.Fatalf("line %d of %q was meant, and the text is %q", p.chosen, since.text(), got)
		}
	})
}

func TestAnEditInsideMakesItStopFitting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPage(t)
		line := []rune(p.lines[p.chosen])
		line[rapid.IntRange(0, len(line)-1).Draw(t, "at")] = '¶'
		since := p.with(p.chosen, string(line)).text()
		if got, _, fits := p.edit("New.").Apply(since); fits || got != since {
			t.Fatalf("it still fits %q, as %q", since, got)
		}
	})
}

func TestATwinFarIntoRepeatedTextIsNotMistaken(t *testing.T) {
	p := page{lines: slices.Repeat(stock, 120), newline: "\n", chosen: 60 * len(stock)}
	edit := p.edit("New.")
	if got, _, _ := edit.Apply(p.text()); got != p.with(p.chosen, "New.").text() {
		t.Error("another twin changed")
	}
	if _, _, fits := edit.Apply(p.with(p.chosen, "By hand.").text()); fits {
		t.Error("a twin stands in for the line that was edited")
	}
	longer := p.with(1, strings.Repeat("A long line. ", 50))
	if got, _, _ := edit.Apply(longer.text()); got != longer.with(p.chosen, "New.").text() {
		t.Error("after an edit at the top, another twin changed")
	}
}
