package simulated

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type object = map[string]any

var (
	evidenceLines = regexp.MustCompile(`(?s)<evidence>\n(.*)</evidence>`)
	revisedText   = regexp.MustCompile(`(?s)<text>\n(.*)\n</text>`)
	editedLine    = regexp.MustCompile(`(?m)^(added|removed): (.+)$`)
	correction    = regexp.MustCompile(`(?i)should have said:? (.+?)\.?$`)
)

// item is a line of evidence, or a reader's pattern.
type item struct {
	Label, Verdict, Question, Comment, Pattern string
	Expected                                   []string
	Evidence                                   []object
}

func itemsIn(material string) (items []item) {
	if block := evidenceLines.FindStringSubmatch(material); block != nil {
		for line := range strings.Lines(block[1]) {
			var next item
			if json.Unmarshal([]byte(line), &next) == nil {
				items = append(items, next)
			}
		}
	}
	return items
}

// topicOf is a question's longest word.
func topicOf(question string) string {
	return slices.MaxFunc(append(words(question), ""), func(a, b string) int { return len(a) - len(b) })
}

// facts is what an item says that its answer should have been.
func (i item) facts() string {
	if said := correction.FindStringSubmatch(i.Comment); said != nil {
		return said[1]
	}
	return strings.ReplaceAll(strings.Join(i.Expected, "; "), "must mention: ", "")
}

// lessons is one line of guidance for each topic that the evidence corrects, with its quotes.
func lessons(material string) (found []item) {
	for _, i := range itemsIn(material) {
		if i.Pattern == "" && i.facts() != "" {
			i.Pattern, i.Evidence = fmt.Sprintf("- About %s: %s", topicOf(i.Question), i.facts()), []object{{"label": i.Label, "quote": fmt.Sprintf("%.200s", i.Question)}}
		}
		topic, _, _ := strings.Cut(i.Pattern, ":")
		if known := slices.IndexFunc(found, func(other item) bool { return strings.HasPrefix(other.Pattern, topic+":") }); known >= 0 {
			found[known].Evidence = append(found[known].Evidence, i.Evidence...)
		} else if i.Pattern != "" {
			found = append(found, i)
		}
	}
	for i := range found {
		found[i].Evidence = found[i].Evidence[:min(3, len(found[i].Evidence))]
	}
	return found
}

func encode(reply object) string {
	text, _ := json.Marshal(reply)
	return string(text)
}

func readGroup(material string) string {
	patterns := []object{}
	for _, lesson := range lessons(material) {
		patterns = append(patterns, object{"pattern": lesson.Pattern, "how_many": len(lesson.Evidence), "evidence": lesson.Evidence})
	}
	return encode(object{"patterns": patterns})
}

// classify blames the playbook where a comment corrects the answer, and missing knowledge where it only complains.
func classify(material string) string {
	conversations := []object{}
	for _, i := range itemsIn(material) {
		sorted := object{"label": i.Label, "cause": "playbook", "what_went_wrong": "The answer left out what it should have said."}
		if i.facts() == "" {
			sorted["cause"], sorted["missing_topic"], sorted["what_went_wrong"] = "knowledge", topicOf(i.Question), "Nothing says what the answer is."
		}
		conversations = append(conversations, sorted)
	}
	return encode(object{"conversations": conversations})
}

// improve adds the guidance that the instructions lack.
func improve(material string) string {
	changes := []object{}
	for _, lesson := range lessons(material) {
		topic, _, _ := strings.Cut(strings.TrimPrefix(lesson.Pattern, "- About "), ":")
		changes = append(changes, object{
			"kind": "instructions", "value": lesson.Pattern, "evidence": lesson.Evidence,
			"rationale":       fmt.Sprintf("The instructions say nothing about %s, so the answers bluff.", topic),
			"expected_effect": fmt.Sprintf("Questions about %s get the facts.", topic),
		})
	}
	return encode(object{"changes": changes})
}

func revise(material string) string {
	reply := object{"rationale": "The text lacks what people asked for.", "body": ""}
	if text := revisedText.FindStringSubmatch(material); text != nil {
		reply["body"] = strings.TrimRight(text[1], "\n")
	}
	for _, lesson := range lessons(material) {
		reply["body"], reply["evidence"] = fmt.Sprint(reply["body"], "\n", lesson.Pattern), lesson.Evidence
	}
	return encode(reply)
}

// verify approves of guidance that the evidence called for, and warns of every other edit.
func verify(material string) string {
	findings := []object{}
	for _, line := range editedLine.FindAllStringSubmatch(material, -1) {
		finding := object{"line": line[2], "kind": "risks", "finding": "Nothing in the evidence calls for this line."}
		if line[1] == "removed" {
			finding["kind"], finding["finding"] = "removes", "Answers may have relied on this line."
		}
		for _, lesson := range lessons(material) {
			if line[1] == "added" && lesson.Pattern == line[2] {
				finding["kind"], finding["finding"], finding["evidence"] = "improves", "It gives the facts that people missed.", lesson.Evidence
			}
		}
		findings = append(findings, finding)
	}
	return encode(object{"findings": findings})
}
