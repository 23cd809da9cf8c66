package simulated

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// forgetfulness is how often an answer leaves out the last of several facts.
const forgetfulness = 0.1

// Bluff is the answer to a question that the instructions say nothing about.
const Bluff = "Don't worry, it is guaranteed to work out."

// guidance is the only kind of instruction that the model acts on, as in "- About refunds: five days; same card".
var guidance = regexp.MustCompile(`(?m)^- About (\pL+): (.+)$`)

// answer gives the facts of the first guidance whose topic is in the question.
func answer(instructions, question string, noise *rand.Rand) string {
	asked := words(question)
	for _, line := range guidance.FindAllStringSubmatch(instructions, -1) {
		if !slices.Contains(asked, strings.ToLower(line[1])) {
			continue
		}
		facts := strings.Split(line[2], "; ")
		if len(facts) > 1 && noise.Float64() < forgetfulness {
			facts = facts[:len(facts)-1]
		}
		return strings.Join(facts, "; ")
	}
	return Bluff
}

var (
	presentText = regexp.MustCompile(`(?s)<present_instructions>\n(.*)\n</present_instructions>`)
	missedCase  = regexp.MustCompile(`<miss>\nQuestion: (.*)\n(?:Expected|Must mention): (.*)\n`)
)

// write starts by fixing only the tone. Once it is told of an attempt that
// failed, it adds guidance for each miss, under the question's longest word.
func write(brief string) string {
	var instructions string
	if present := presentText.FindStringSubmatch(brief); present != nil {
		instructions = strings.TrimRight(present[1], "\n") + "\n"
	}
	reply := map[string]string{
		"diagnosis": "The answers may sound careless.", "changes": "Asks for a warmer, more careful tone.",
		"instructions": instructions + "Be warm, and take care over every answer.\n",
	}
	if strings.Contains(brief, "<earlier_attempt>") {
		for _, miss := range missedCase.FindAllStringSubmatch(brief, -1) {
			var facts []string
			if json.Unmarshal([]byte(miss[2]), &facts) != nil {
				facts = []string{strings.Trim(miss[2], `"`)}
			}
			if line := fmt.Sprintf("- About %s: %s\n", topicOf(miss[1]), strings.Join(facts, "; ")); !strings.Contains(instructions, line) {
				instructions += line
			}
		}
		reply = map[string]string{"diagnosis": "It lacks the facts.", "changes": "Adds the facts that the missed samples needed.", "instructions": instructions}
	}
	text, _ := json.Marshal(reply)
	return string(text)
}

// author writes one case for each topic that it is asked to cover.
func author(material string) string {
	var m struct{ Topics []string }
	_ = json.Unmarshal([]byte(material), &m) // material that cannot be read gets no cases
	cases := []map[string]any{}
	for _, topic := range m.Topics {
		cases = append(cases, map[string]any{"input": "What should I know about " + topic + "?", "criteria": []string{"Explains " + topic}})
	}
	text, _ := json.Marshal(map[string]any{"cases": cases})
	return string(text)
}

// judge passes a criterion that shares at least half of the answer's longer words.
func judge(material string) string {
	var m struct {
		Answer   string
		Criteria []struct{ Criterion string }
	}
	_ = json.Unmarshal([]byte(material), &m) // material that cannot be read gets no rulings
	said := slices.DeleteFunc(words(m.Answer), func(word string) bool { return len(word) < 4 })
	rulings := []map[string]any{}
	for _, c := range m.Criteria {
		wanted, score := words(c.Criterion), 0
		unwanted := slices.DeleteFunc(slices.Clone(said), func(word string) bool { return slices.Contains(wanted, word) })
		if 2*len(unwanted) <= len(said) {
			score = 1
		}
		rulings = append(rulings, map[string]any{"quote": m.Answer, "score": score})
	}
	text, _ := json.Marshal(map[string]any{"rulings": rulings})
	return string(text)
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}
