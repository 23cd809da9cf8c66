package change

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"pawl/domain/patch"
	"pawl/domain/variant"
)

// Wish is a change as a model asks for it. Nothing in it is trusted.
type Wish struct {
	Kind       string `json:"kind" choices:"instructions,description,model,setting,tool_name,tool_description,tool_approval,capability,capability_setting,capability_approval,specialist_description,knowledge,context_file,mcp_tools"`
	Target     string `json:"target" lenient:"true" doc:"The name of the tool, setting or other thing; empty for instructions"`
	Passage    string `json:"passage" lenient:"true" doc:"Empty, to add to the instructions; or words copied from the instructions, to replace them"`
	PrecededBy string `json:"preceded_by" lenient:"true" doc:"Only if the passage occurs twice: the text just before the one you mean"`
	Value      string `json:"value" doc:"The new text or value"`
}

// World is what lies outside a playbook, and a change may bring in.
type World struct {
	Models       []string                `json:"models,omitempty"`
	ContextFiles []string                `json:"context_files,omitempty"`
	Knowledge    []string                `json:"knowledge_bases,omitempty"`
	Tools        map[string][]RemoteTool `json:"mcp_tools,omitempty" doc:"By bound server"`
}

// Refusal says why a proposal cannot be recorded. Its code holds none of the model's words, so it can be logged.
type Refusal struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// The codes of refusals, beside those of the screen.
const (
	PassageMissing   = "passage_missing"
	PassageAmbiguous = "passage_ambiguous"
	NoSuchThing      = "no_such_target"
	Forbidden        = "not_allowed"
	BadValue         = "invalid_value"
	Unchanged        = "unchanged"
)

func forbidden(reason string) *Refusal { return &Refusal{Forbidden, reason} }

// Propose turns a wish into a change that fits some content, or says why a suggestion may not make it.
func Propose(wish Wish, content variant.Content, world World) (Change, *Refusal) {
	c := Change{Kind: Kind(strings.ToLower(strings.TrimSpace(wish.Kind))), Target: strings.TrimSpace(wish.Target), To: strings.TrimSpace(wish.Value)}
	var refusal *Refusal
	switch _, allowed := slots[c.Kind]; {
	case c.Kind == Instructions:
		c, refusal = rewrite(wish, content.Instructions)
	case !allowed || c.Kind == Skill:
		refusal = forbidden("a suggestion may not change that")
	case content.ExtendsHouse && c.Kind != ContextFile && c.Kind != Knowledge:
		refusal = forbidden("the house playbook decides that")
	default:
		refusal = c.settle(content, world)
	}
	if refusal != nil {
		return c, refusal
	}
	if before, after := c.Texts(); slices.Equal(strings.Fields(before), strings.Fields(after)) {
		return c, &Refusal{Unchanged, "it would change nothing"}
	}
	if _, _, err := c.Apply(content); err != nil {
		return c, &Refusal{BadValue, err.Error()}
	}
	return c, nil
}

func rewrite(wish Wish, text string) (Change, *Refusal) {
	c := Change{Kind: Instructions}
	if strings.TrimSpace(wish.Passage) == "" {
		c.Edit = new(patch.Append(text, wish.Value))
		if patch.Holds(text, wish.Value) {
			return c, &Refusal{Unchanged, "the instructions already say that"}
		}
		return c, nil
	}
	passage, err := patch.Locate(text, wish.Passage, wish.PrecededBy)
	switch {
	case errors.Is(err, patch.ErrAmbiguous):
		return c, &Refusal{PassageAmbiguous, err.Error()}
	case err != nil:
		return c, &Refusal{PassageMissing, err.Error()}
	}
	c.Edit = new(patch.Replace(text, passage, wish.Value))
	return c, nil
}

// settle finds the slot's present value, and vets the new one.
func (c *Change) settle(content variant.Content, world World) (refusal *Refusal) {
	switch capability, name := option(c.Target); c.Kind { //nolint:exhaustive // the others are named as they stand
	case Description, Model:
		c.Target = ""
	case Capability, CapabilityApproval:
		c.Target = capabilityIn(content, c.Target)
	case CapabilitySetting:
		c.Target = capabilityIn(content, capability) + "." + name
	}
	slot, exists := slots[c.Kind], false
	if c.From, exists = slot.read(content, c.Target); !exists && c.Kind == Setting {
		return forbidden("only the model's settings and max_steps can be changed")
	} else if !exists {
		return &Refusal{NoSuchThing, "the playbook has nothing of that name"}
	}
	tidy, invalid := slot.tidied(c.Target, c.To)
	if c.To = tidy; slot.vet != nil {
		refusal = slot.vet(c, content, world)
	}
	if refusal == nil && invalid != nil {
		return &Refusal{BadValue, invalid.Error()}
	}
	return refusal
}

func onlyTighten(c *Change, _ variant.Content, _ World) *Refusal {
	if c.To != On {
		return forbidden("approval can be required, and never lifted")
	}
	return nil
}

func vetModel(c *Change, _ variant.Content, world World) *Refusal {
	if c.To == cmp.Or(c.From, "default") {
		c.To = c.From
	} else if !slices.Contains(world.Models, c.To) {
		return &Refusal{NoSuchThing, "no priced model profile has that name"}
	}
	return nil
}

func vetBinding(c *Change, _ variant.Content, world World) *Refusal {
	if c.To != On || c.From == On {
		return nil
	}
	known, noun := world.ContextFiles, "context file "
	if c.Kind == Knowledge {
		known, noun = world.Knowledge, "knowledge base "
	}
	if c.Reach = []string{"the " + noun + c.Target}; !slices.Contains(known, c.Target) {
		return &Refusal{NoSuchThing, "there is no " + noun + "of that name"}
	}
	return nil
}

const restOfAddress = `[^\s<>"'\x60)\]]`

// A bare host needs a known ending, or every file name would count.
var address = regexp.MustCompile(`(?i)\b(?:[a-z][a-z0-9+.-]*://|www\.|mailto:)` + restOfAddress + `+` +
	`|\b[\w.+-]+@(?:[a-z0-9-]+\.)+[a-z]{2,}` +
	`|\b(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[a-z0-9-]+\.)+(?:com|net|org|edu|gov|info|biz|app|dev|xyz|top|site|shop|online|example|test|` +
	`ai|io|co|me|ly|tv|eu|us|ca|uk|de|fr|es|it|nl|ch|ru|cn|jp|kr|in|au|br))\b(?:/` + restOfAddress + `*)?`)

// Redirects refuses a text that names an address which the present one does not.
// Evidence is written by strangers, and must not be able to say where data or people are sent.
func Redirects(present, proposed string) *Refusal {
	addresses := func(text string) (found []string) {
		for _, match := range address.FindAllString(text, -1) {
			found = append(found, strings.ToLower(strings.TrimRight(match, ".,;:!?/*")))
		}
		return found
	}
	known := addresses(present)
	for _, found := range addresses(proposed) {
		if !slices.Contains(known, found) {
			return forbidden("it brings in a web or e-mail address that is not there now")
		}
	}
	return nil
}
