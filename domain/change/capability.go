package change

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"pawl/domain/variant"
)

// nature is what a capability can do.
type nature int

const (
	inward    nature = iota + 1 // it reaches nothing new
	reading                     // it reaches outside the conversation
	writing                     // and can change things there
	guardrail                   // it holds the agent back
)

// capabilities are those that a suggestion may touch. Any other could be a
// guardrail under a name that Pawl does not know, so it is left alone.
var capabilities = map[string]nature{
	"planning": inward, "thinking": inward, "compaction": inward,
	"retrieval": reading, "file_search": reading, "web_search": reading, "web_fetch": reading,
	"memory": writing, "code_execution": writing, "filesystem": writing, "image_generation": writing,
	"guardrails": guardrail, "moderation": guardrail, "prompt_injection_guard": guardrail,
}

// qualityOptions are the settings of a capability that say how much, and never where or about whom.
var qualityOptions = []string{"top_k", "max_results", "min_score", "max_tokens", "threshold", "keep_messages"}

// approval is the setting of a capability that makes its calls ask a person.
const approval = "approval"

// Capabilities names those that a suggestion may add.
func Capabilities() []string { return slices.Sorted(maps.Keys(capabilities)) }

// QualityOptions names the settings of a capability that a suggestion may change.
func QualityOptions() []string { return slices.Clone(qualityOptions) }

// spelling is what all the ways of writing a name have in common.
func spelling(name string) string {
	return strings.TrimSuffix(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name), "s")
}

// among returns the name in a list that is another spelling of this one, or else this one.
func among(names []string, name string) string {
	if i := slices.IndexFunc(names, func(other string) bool { return spelling(other) == spelling(name) }); i >= 0 && !slices.Contains(names, name) {
		return names[i]
	}
	return name
}

func natureOf(name string) nature { return capabilities[among(Capabilities(), name)] }

// capabilityIn spells a capability as the playbook does or, if it lacks it, as Pawl does.
func capabilityIn(c variant.Content, name string) string {
	if own := among(slices.Sorted(maps.Keys(c.Capabilities)), name); hasKey(c.Capabilities, own) {
		return own
	}
	return among(Capabilities(), name)
}

func hasKey[V any](m map[string]V, key string) bool {
	_, has := m[key]
	return has
}

// readCapability gives all of a capability's settings, so that undoing its removal brings them back.
func readCapability(c variant.Content, name string) (string, bool) {
	if !hasKey(c.Capabilities, name) {
		return "", true
	}
	text, _ := json.Marshal(c.Capabilities[name]) // it was read from JSON
	return string(text), true
}

func writeCapability(c *variant.Content, change Change) error {
	if delete(c.Capabilities, change.Target); change.To == "" {
		return nil
	}
	if c.Capabilities == nil {
		c.Capabilities = map[string]map[string]any{}
	}
	var options map[string]any
	err := json.Unmarshal([]byte(change.To), &options)
	c.Capabilities[change.Target] = options
	return err
}

func vetCapability(c *Change, _ variant.Content, _ World) *Refusal {
	wanted, err := tidySwitch("", c.To)
	switch nature := natureOf(c.Target); {
	case nature == guardrail && c.From != "":
		return forbidden("a guardrail can be added, and never removed or reconfigured")
	case nature == 0:
		return forbidden("Pawl does not know this capability, which could be a guardrail or a way out for data")
	case err != nil:
		return forbidden("a capability can only be switched on or off, and is given no settings")
	case wanted != On:
		c.To = ""
	case c.From != "":
		c.To = c.From
	case nature == writing:
		c.To, c.Asks, c.Reach = `{"`+approval+`":true}`, []string{c.Target}, []string{"the capability " + c.Target}
	case nature == reading:
		c.To, c.Reach = "{}", []string{"the capability " + c.Target}
	default:
		c.To = "{}"
	}
	return nil
}

// An option is addressed as CAPABILITY.SETTING.
func option(target string) (capability, name string) {
	dot := strings.LastIndexByte(target, '.')
	return target[:max(dot, 0)], target[dot+1:]
}

func readOption(c variant.Content, target string) (string, bool) {
	capability, name := option(target)
	if !hasKey(c.Capabilities[capability], name) {
		return "", hasKey(c.Capabilities, capability)
	}
	text, _ := json.Marshal(c.Capabilities[capability][name]) // it was read from JSON
	return string(text), true
}

func writeOption(c *variant.Content, change Change) error {
	capability, name := option(change.Target)
	if delete(c.Capabilities[capability], name); change.To == "" {
		return nil
	}
	if c.Capabilities[capability] == nil {
		c.Capabilities[capability] = map[string]any{}
	}
	var value any
	err := json.Unmarshal([]byte(change.To), &value)
	c.Capabilities[capability][name] = value
	return err
}

func vetOption(c *Change, _ variant.Content, _ World) *Refusal {
	switch capability, name := option(c.Target); {
	case natureOf(capability) == guardrail:
		return forbidden("a guardrail can be added, and never removed or reconfigured")
	case natureOf(capability) == 0 || !slices.Contains(qualityOptions, name):
		return forbidden("of a capability's settings, only those about quality can be changed")
	}
	return nil
}

func readApproval(c variant.Content, capability string) (string, bool) {
	value, exists := readOption(c, capability+"."+approval)
	if value == "true" {
		value = On
	}
	return value, exists
}

func writeApproval(c *variant.Content, change Change) error {
	if change.Target += "." + approval; change.To == On {
		change.To = "true"
	}
	return writeOption(c, change)
}

func vetApproval(c *Change, content variant.Content, world World) *Refusal {
	if nature := natureOf(c.Target); nature == guardrail || nature == 0 {
		return forbidden("this capability is, or could be, a guardrail, which is never reconfigured")
	}
	return onlyTighten(c, content, world)
}
