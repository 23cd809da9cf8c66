package patch

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

const manual = "## Returns\r\nSay “sorry” once; don’t grovel.\r\nCall `get_order` first,\r\n  then `refund`.\r\nBe brief.\r\n## 退款\r\nBe brief.\r\n请先核对订单号。\r\n"

func TestLocatingForgivesHowModelsCopy(t *testing.T) {
	for _, test := range []struct {
		quoted, precededBy, want string
		line                     int
		err                      error
	}{
		{quoted: `Say "sorry" once; don't grovel.`, want: "Say “sorry” once; don’t grovel.", line: 2},
		{quoted: "get_order first, then refund", want: "`get_order` first,\r\n  then `refund`", line: 3},
		{quoted: "`核对订单`", want: "核对订单", line: 8},
		{quoted: "Be brief.", precededBy: "## 退款", want: "Be brief.", line: 7},
		{quoted: "Be brief.", precededBy: "## Returns", want: "Be brief.", line: 5},
		{quoted: "Be brief.", err: ErrAmbiguous},
		{quoted: "Be brief.", precededBy: "## Delivery", err: ErrAmbiguous},
		{quoted: "be brief.", err: ErrMissing},
		{quoted: " ` ", err: ErrMissing},
		{quoted: "订"[:2], err: ErrMissing},
	} {
		got, err := Locate(manual, test.quoted, test.precededBy)
		if line := 1 + strings.Count(manual[:got.Offset], "\n"); !errors.Is(err, test.err) || got.Passage != test.want || err == nil && line != test.line {
			t.Errorf("%q after %q: got %q on line %d, and %v", test.quoted, test.precededBy, got.Passage, line, err)
		}
	}
}

func FuzzLocate(f *testing.F) {
	f.Add(manual, "get_order first, then refund", "", "Look it up.")
	f.Add(manual, "Be brief.", "退款", "")
	f.Add("aaaa\x00aaaa", "aa", "\x00", "a")
	f.Add("`a` \xff “b”", "a \ufffd \"b", "", "`")
	f.Fuzz(func(t *testing.T, text, quoted, precededBy, with string) {
		anchor, err := Locate(text, quoted, precededBy)
		if err != nil {
			return
		}
		loose := func(s string) string { s, _ = loosen(s); return strings.TrimSpace(s) }
		if start, found := anchor.Find(text); !found || start != anchor.Offset || loose(anchor.Passage) != loose(quoted) {
			t.Fatalf("%q was located as %+v, and found again at %d", quoted, anchor, start)
		}
		edited, undo, _ := Replace(text, anchor, with).Apply(text)
		if utf8.ValidString(text) && utf8.ValidString(with) && !utf8.ValidString(edited) {
			t.Fatalf("a character was cut in %q", edited)
		}
		if restored, _, _ := undo.Apply(edited); restored != text {
			t.Fatalf("%q came back as %q", text, restored)
		}
		var before, after string
		for _, piece := range Words(text, edited) {
			if piece.Op != Added {
				before += piece.Text
			}
			if piece.Op != Removed {
				after += piece.Text
			}
		}
		if before != text || after != edited {
			t.Fatalf("the diff is of %q and %q", before, after)
		}
	})
}
