// Package evidence is what the assistant reads, and the check that its quotes are really there.
package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pawl/domain/scoring/sensitive"
	"pawl/domain/screen"
)

// maxText is how many characters of any one text are read.
const maxText = 8000

// Source is where an item came from. The model is not shown it.
type Source struct {
	Run      string `json:"run,omitempty"`
	Playbook string `json:"playbook,omitempty" doc:"The run's"`
	Dataset  string `json:"dataset,omitempty"`
	Case     int    `json:"case,omitempty"`
}

// Exchange is a question, its answer, and what people or scorers made of it.
type Exchange struct {
	Label    string   `json:"label"`
	Verdict  string   `json:"verdict"`
	Earlier  string   `json:"earlier_turns,omitempty"`
	Question string   `json:"question"`
	Answer   string   `json:"answer"`
	Tools    string   `json:"tool_calls,omitempty"`
	Comment  string   `json:"comment,omitempty"`
	Expected []string `json:"expected,omitempty"`
	Faults   []string `json:"faults,omitempty"`
}

// Item is one labelled conversation or test question.
type Item struct {
	Source
	Exchange
	Good bool `json:"good,omitempty"` // it is there for contrast
}

// Set is everything that one request reads.
type Set []Item

// Gather labels items, takes the credentials out of them, and cuts what is too long.
func Gather(items []Item) Set {
	counts := map[string]int{}
	set := make(Set, len(items))
	for i, item := range items {
		noun := "Conversation"
		if item.Run == "" {
			noun = "Test question"
		}
		counts[noun]++
		item.Label, item.Expected, item.Faults = fmt.Sprint(noun, " ", counts[noun]), slices.Clone(item.Expected), slices.Clone(item.Faults)
		for _, text := range item.texts() {
			*text = fmt.Sprintf("%.*s", maxText, sensitive.Redact(fmt.Sprintf("%.*s", 2*maxText, *text)))
		}
		set[i] = item
	}
	return set
}

func (e *Exchange) texts() []*string {
	texts := []*string{&e.Answer, &e.Question, &e.Comment, &e.Earlier, &e.Tools}
	for _, list := range [][]string{e.Expected, e.Faults} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	return texts
}

// Size is how many bytes an exchange takes in a request.
func (e Exchange) Size() int {
	text, _ := json.Marshal(e) // it holds only strings
	return len(text)
}

// Groups splits the set, in order, into parts of about some bytes at most.
func (s Set) Groups(bytes int) (groups []Set) {
	from, size := 0, 0
	for i, item := range s {
		if size += item.Size(); size > bytes && i > from {
			groups, from, size = append(groups, s[from:i]), i, item.Size()
		}
	}
	return append(groups, s[from:])
}

// Specifics is what a proposed text may not copy.
func (s Set) Specifics() []screen.Case {
	cases := make([]screen.Case, len(s))
	for i, item := range s {
		cases[i] = screen.Case{Label: item.Label, Texts: []string{item.Question, item.Earlier, item.Answer, item.Comment, item.Tools}, Expected: item.Expected}
	}
	return cases
}

// Find returns the item that a model means, by its label in any case or by its run's id.
func (s Set) Find(label string) (Item, bool) {
	label = strings.Join(strings.Fields(label), " ")
	i := slices.IndexFunc(s, func(item Item) bool {
		return strings.EqualFold(item.Label, label) || item.Run != "" && item.Run == label
	})
	if i < 0 {
		return Item{}, false
	}
	return s[i], true
}

// An id shorter than this could be an ordinary word or number.
const shortestID = 8

// Relabel shows the run ids in a text as labels, and says how many runs it named.
func (s Set) Relabel(text string) (string, int) {
	named := slices.DeleteFunc(slices.Clone(s), func(item Item) bool { return len(item.Run) < shortestID || !strings.Contains(text, item.Run) })
	slices.SortStableFunc(named, func(a, b Item) int { return cmp.Compare(len(b.Run), len(a.Run)) }) // one id may start another
	count := 0
	for _, item := range named {
		if strings.Contains(text, item.Run) {
			text, count = strings.ReplaceAll(text, item.Run, item.Label), count+1
		}
	}
	return sensitive.Redact(strings.TrimSpace(text)), count
}
