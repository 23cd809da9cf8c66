package simulated

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// draft knows no facts. It repeats a line that a passage has on the questions' subject, and leaves the answer blank.
func draft(material string) string {
	var m struct {
		Questions []string
		Passages  []struct{ Label, Text string }
	}
	_ = json.Unmarshal([]byte(material), &m) // material that cannot be read gets a draft on no subject
	subject := subjectOf(m.Questions)
	passage, sources := fmt.Sprintf("- About %[1]s: [[what people should be told about %[1]s]]", subject), []object{}
	for _, p := range m.Passages {
		for line := range strings.Lines(p.Text) {
			if line = strings.TrimSpace(line); len(sources) == 0 && strings.HasSuffix(line, ".") && slices.Contains(words(line), subject) {
				passage, sources = passage+"\n\n"+line, append(sources, object{"label": p.Label, "quote": fmt.Sprintf("%.200s", line)})
			}
		}
	}
	return encode(object{"title": "About " + subject, "passage": passage, "sources": sources})
}

// subjectOf is the word that takes up the most room in some questions.
func subjectOf(questions []string) string {
	all, room := words(strings.Join(questions, " ")), map[string]int{}
	for _, word := range all {
		room[word] += len(word) * len(word)
	}
	return slices.MaxFunc(append(all, ""), func(a, b string) int { return room[a] - room[b] })
}
