package run

import (
	"bytes"
	"testing"

	"pawl/domain/stats"
)

func TestStories(t *testing.T) {
	var (
		won, lost, uncounted = stats.Record{Wins: 1, Total: 1}, stats.Record{Total: 1}, stats.Record{}

		ran      = Record{Kind: Reported, Playbook: "support"}
		liked    = Record{Kind: Reported, Playbook: "support", Rating: Up}
		up, down = Record{Kind: Rated, Rating: Up}, Record{Kind: Rated, Rating: Down}
		loss     = Record{Kind: Resolved, Outcome: Loss}
		stranger = Record{Kind: Rated, Rating: Down, Scope: []string{"sales"}}
	)
	for name, test := range map[string]struct {
		records []Record
		want    stats.Record
	}{
		"no feedback":                    {[]Record{ran}, uncounted},
		"a rating can be changed":        {[]Record{liked, down}, lost},
		"or removed":                     {[]Record{liked, {Kind: Rated}}, uncounted},
		"a rating waits for its run":     {[]Record{up}, uncounted},
		"and then counts":                {[]Record{up, ran}, won},
		"an outcome outranks it":         {[]Record{ran, loss, up}, lost},
		"also a win":                     {[]Record{ran, down, {Kind: Resolved, Outcome: Win}}, won},
		"until it is removed":            {[]Record{liked, loss, {Kind: Resolved}}, won},
		"the first report stands":        {[]Record{ran, liked}, uncounted},
		"a test run never counts":        {[]Record{{Kind: Reported, Source: "test_panel"}, up}, uncounted},
		"another playbook's key, before": {[]Record{stranger, liked}, won},
		"another playbook's key, after":  {[]Record{liked, stranger}, won},
	} {
		var story Story
		for _, record := range test.records {
			story = story.With(&record)
		}
		if got := story.Tally(); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func FuzzNext(f *testing.F) {
	f.Add([]byte("{\"kind\":\"run\",\"size\":3}\na\nb{\"kind\":\"rating\"}\n"))
	f.Add([]byte("{\"kind\":\"run\",\"size\":9}\nshort"))
	f.Add([]byte("{\"kind\":\"run\",\"size\":-1}\n"))
	f.Fuzz(func(t *testing.T, pack []byte) {
		record, size, err := Next(pack)
		if err != nil {
			return
		}
		if !bytes.HasSuffix(pack[:size], record.Text) {
			t.Fatalf("took %d bytes for the text %q", size, record.Text)
		}
		written, err := record.AppendTo(nil)
		if err != nil {
			t.Fatal(err)
		}
		if again, size, err := Next(written); err != nil || size != len(written) || !bytes.Equal(again.Text, record.Text) {
			t.Errorf("%q came back as %+v, %v", written, again, err)
		}
		if _, _, err := Next(written[:len(written)-1]); err == nil {
			t.Errorf("%q was read without its last byte", written)
		}
	})
}
