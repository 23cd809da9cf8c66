package patch

import (
	"strings"
	"testing"
)

func TestARemovedLineShowsWhole(t *testing.T) {
	for _, piece := range Words("Rules.\n- About tracking: by email\n- About returns: 30 days\n", "Rules.\n- About returns: 30 days\n- About repairs: zips\n") {
		if piece.Op == Removed && strings.TrimSpace(piece.Text) != "- About tracking: by email" {
			t.Errorf("removed %q", piece.Text)
		}
	}
}
