package console

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"pawl/handlers"
)

type architectPage struct {
	handlers.ArchitectConversation
	Earlier        []handlers.ConversationSummary
	Price, Blocked string // of the next reply, or why there can be none
}

var _ = define("/architect", "architect", "architect", func(v *visit) (p architectPage) {
	ref := handlers.ConversationRef{ID: v.query("conversation")}
	p.Earlier = items(v, handlers.ListConversations, handlers.Paging{Limit: 12})
	_, refusal := peek(v, handlers.StartConversation, handlers.With[handlers.Telling]{})
	if ref.ID != "" {
		p.ArchitectConversation = read(v, handlers.GetConversation, handlers.ConversationWait{ConversationRef: ref})
		_, refusal = peek(v, handlers.TellArchitect, handlers.ConversationTelling{ConversationRef: ref})
	}
	if refusal == nil {
		return p
	}
	if told, priced := refusal.Details.(handlers.Told); priced {
		p.Price = told.Price
	} else {
		p.Blocked = refusal.Message
	}
	return p
})

// ownLink finds the only addresses that a model's words can link to: a playbook's pages, with no query.
var ownLink = regexp.MustCompile(`(?:^|[\s(])(/playbooks(?:/\w[\w.-]*\w|/\w)+)`)

// phrase is some of a reply, and the link that follows it, if one does.
type phrase struct{ Text, Link string }

// Phrases cuts a reply at its links.
func (architectPage) Phrases(text string) (phrases []phrase) {
	from := 0
	for _, at := range ownLink.FindAllStringSubmatchIndex(text, -1) {
		phrases, from = append(phrases, phrase{text[from:at[2]], text[at[2]:at[3]]}), at[3]
	}
	return append(phrases, phrase{Text: text[from:]})
}

type shownArgument struct{ Name, Value string }

// Arguments lays a proposed call out in full, with its texts as they would read.
func (p architectPage) Arguments(given map[string]json.RawMessage) (shown []shownArgument) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var fields map[string]json.RawMessage
		if json.Unmarshal(given[name], &fields) == nil && len(fields) > 0 {
			for _, field := range p.Arguments(fields) {
				shown = append(shown, shownArgument{name + "." + field.Name, field.Value})
			}
			continue
		}
		text := string(given[name])
		_ = json.Unmarshal(given[name], &text) // any other value stays as JSON
		shown = append(shown, shownArgument{name, text})
	}
	return shown
}
