package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"

	"pawl/llm/simulated"
)

// language draws words from 50,000, with frequencies like those of real text without its fillers.
type language struct{ *rand.Zipf }

func (p language) words(count int) string {
	var text strings.Builder
	for range count {
		for n := 26*26*26*26 + p.Uint64(); n > 0; n /= 26 {
			text.WriteByte(byte('a' + n%26))
		}
		text.WriteString("x ")
	}
	return text.String()
}

func searchText(r *rig) { search(r, "full text", "") }

func searchVectors(r *rig) { search(r, "384 dimensions", "embedder") }

// search times questions over HTTP, after a restart so that memory holds nothing of the upload.
func search(r *rig, kind, profile string) {
	const passages, perDocument, perUpload, questions = 100_000, 20, 250, 200
	model := httptest.NewServer(new(simulated.Model))
	defer model.Close()
	pawl, text := r.pawl(), language{rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.05, 20, 50_000)}
	pawl.call("PUT", "/v1/models/embedder", fmt.Appendf(nil, `{"base_url": %q, "model": "simulated", "price": {"input": 0.02, "output": 0}}`, model.URL))
	pawl.call("PUT", "/v1/knowledge/big", fmt.Appendf(nil, `{"embedding_model": %q}`, profile))
	loading := timed(func() {
		for upload := range passages / perDocument / perUpload {
			documents := make([]map[string]string, perUpload)
			for i := range documents {
				var sections strings.Builder
				for range perDocument {
					fmt.Fprintf(&sections, "# %s\n%s\n", text.words(3), text.words(57))
				}
				documents[i] = map[string]string{"name": fmt.Sprintf("%d-%d.md", upload, i), "text": sections.String()}
			}
			pawl.call("POST", "/v1/knowledge/big/documents", must(json.Marshal(map[string]any{"documents": documents, "confirmed": true})))
			pawl.call("GET", "/v1/knowledge/big?wait=60", nil)
		}
	})
	peak := pawl.memory("VmHWM")
	pawl.stop()
	pawl = r.pawl()
	var base struct{ Passages int }
	check(json.Unmarshal(pawl.call("GET", "/v1/knowledge/big", nil), &base))
	times := make([]float64, 1+questions)
	for i := range times {
		question := fmt.Appendf(nil, `{"bases": ["big"], "query": %q}`, text.words(5))
		times[i] = 1000 * timed(func() { pawl.call("POST", "/v1/search", question) })
	}
	first, rest := times[0], slices.Sorted(slices.Values(times[1:]))
	report("Search of %d passages by %s: median %.1f ms, 95th percentile %.1f ms, the first %.0f ms; %.0f MB. Adding them took %.0f s and %.0f MB",
		base.Passages, kind, rest[questions/2], rest[questions*95/100], first, pawl.memory("VmRSS"), loading, peak)
}
