package change

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pawl/domain"
	"pawl/domain/variant"
)

// Kind is what a change is to.
type Kind string

// The kinds.
const (
	Instructions          Kind = "instructions"
	Description           Kind = "description"
	Model                 Kind = "model"
	Setting               Kind = "setting"
	ToolName              Kind = "tool_name"
	ToolDescription       Kind = "tool_description"
	ToolApproval          Kind = "tool_approval"
	Capability            Kind = "capability"
	CapabilitySetting     Kind = "capability_setting"
	CapabilityApproval    Kind = "capability_approval"
	SpecialistDescription Kind = "specialist_description"
	Knowledge             Kind = "knowledge"
	ContextFile           Kind = "context_file"
	Skill                 Kind = "skill"
	MCPTools              Kind = "mcp_tools"
)

// On is the value of a binding that is bound, or of an approval that is required. The other value is "".
const On = "on"

// slot is one thing in a playbook's content, read and written as text.
type slot struct {
	title  string
	worded bool // a person may reword it
	// read reports false if the playbook has no such thing.
	read  func(content variant.Content, target string) (string, bool)
	write func(content *variant.Content, c Change) error
	// tidy, if set, gives a value the form in which read would return it.
	tidy func(target, value string) (string, error)
	// vet, if set, refuses what a suggestion may not do, and notes what it opens up.
	vet func(c *Change, content variant.Content, world World) *Refusal
}

func (s slot) tidied(target, value string) (string, error) {
	if value = strings.TrimSpace(value); s.tidy == nil {
		return value, nil
	}
	return s.tidy(target, value)
}

var slots = map[Kind]slot{
	Instructions: {title: "Instructions"},
	Description:  text("Description", func(c *variant.Content, _ string) *string { return &c.Description }),
	Model: {
		title: "Model", vet: vetModel,
		read:  func(c variant.Content, _ string) (string, bool) { return c.Model, true },
		write: func(c *variant.Content, change Change) error { c.Model = change.To; return nil },
	},
	Setting: {title: "Setting %s", worded: true, read: readSetting, write: writeSetting, tidy: tidySetting},

	ToolName:        text("Name of the tool %s", inTool(func(t *variant.Tool) *string { return &t.Name })).with(tidyToolName),
	ToolDescription: text("Description of the tool %s", inTool(func(t *variant.Tool) *string { return &t.Description })),
	ToolApproval: {
		title: "Approval for the tool %s", tidy: tidySwitch, vet: onlyTighten,
		read: func(c variant.Content, name string) (string, bool) {
			return onIf(tool(&c, name) != nil && tool(&c, name).Approval), tool(&c, name) != nil
		},
		write: func(c *variant.Content, change Change) error {
			tool(c, change.Target).Approval = change.To == On
			return nil
		},
	},

	Capability:         {title: "Capability %s", read: readCapability, write: writeCapability, vet: vetCapability},
	CapabilitySetting:  {title: "Capability setting %s", worded: true, read: readOption, write: writeOption, tidy: tidyNumber, vet: vetOption},
	CapabilityApproval: {title: "Approval for the capability %s", read: readApproval, write: writeApproval, tidy: tidySwitch, vet: vetApproval},

	SpecialistDescription: text("Description of the specialist %s", func(c *variant.Content, name string) *string {
		if i := slices.IndexFunc(c.Specialists, func(s variant.Specialist) bool { return s.Name == name }); i >= 0 {
			return &c.Specialists[i].Description
		}
		return nil
	}),

	Knowledge:   binding("Knowledge base %s", func(c *variant.Content) *[]string { return &c.Knowledge }),
	ContextFile: binding("Context file %s", func(c *variant.Content) *[]string { return &c.ContextFiles }),
	Skill:       binding("New skill %s", func(c *variant.Content) *[]string { return &c.Skills }),
	MCPTools:    {title: "Allowed tools of the MCP server %s", read: readTools, write: writeTools, tidy: tidyTools, vet: vetTools},
}

// text is a slot of free text. field returns nil if there is no such target.
func text(title string, field func(c *variant.Content, target string) *string) slot {
	return slot{
		title: title, worded: true,
		read: func(c variant.Content, target string) (string, bool) {
			if value := field(&c, target); value != nil {
				return *value, true
			}
			return "", false
		},
		write: func(c *variant.Content, change Change) error { *field(c, change.Target) = change.To; return nil },
	}
}

func (s slot) with(tidy func(target, value string) (string, error)) slot {
	s.tidy = tidy
	return s
}

func tool(c *variant.Content, name string) *variant.Tool {
	if i := slices.IndexFunc(c.Tools, func(t variant.Tool) bool { return t.Name == name }); i >= 0 {
		return &c.Tools[i]
	}
	return nil
}

func inTool(field func(*variant.Tool) *string) func(*variant.Content, string) *string {
	return func(c *variant.Content, name string) *string {
		if t := tool(c, name); t != nil {
			return field(t)
		}
		return nil
	}
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func tidyToolName(_, name string) (string, error) {
	if !toolName.MatchString(name) {
		return "", domain.BadField("value", "must be up to 64 letters, digits, hyphens and underscores")
	}
	return name, nil
}

func binding(title string, list func(*variant.Content) *[]string) slot {
	return slot{
		title: title, tidy: tidySwitch, vet: vetBinding,
		read: func(c variant.Content, name string) (string, bool) {
			return onIf(slices.Contains(*list(&c), name)), true
		},
		write: func(c *variant.Content, change Change) error {
			if *list(c) = slices.DeleteFunc(*list(c), func(name string) bool { return name == change.Target }); change.To == On {
				*list(c) = append(*list(c), change.Target)
			}
			return nil
		},
	}
}

func onIf(on bool) string {
	if on {
		return On
	}
	return ""
}

func tidySwitch(_, value string) (string, error) {
	switch strings.ToLower(value) {
	case On, "true", "yes", "add", "bind", "require", "required":
		return On, nil
	case "", "off", "false", "no", "remove", "unbind":
		return "", nil
	}
	return "", domain.BadField("value", "must be on or off")
}

// settings finds each model setting, as a pointer that JSON can be read into.
var settings = map[string]func(*variant.Content) any{
	"temperature":         func(c *variant.Content) any { return &c.Temperature },
	"top_p":               func(c *variant.Content) any { return &c.TopP },
	"max_tokens":          func(c *variant.Content) any { return &c.MaxTokens },
	"timeout":             func(c *variant.Content) any { return &c.TimeoutSeconds },
	"parallel_tool_calls": func(c *variant.Content) any { return &c.ParallelToolCalls },
	"max_steps":           func(c *variant.Content) any { return &c.MaxSteps },
}

func readSetting(c variant.Content, name string) (string, bool) {
	if settings[name] == nil {
		return "", false
	}
	value, _ := json.Marshal(settings[name](&c)) // a number, a boolean or null
	if unset, _ := json.Marshal(settings[name](new(variant.Content))); string(value) == string(unset) {
		return "", true
	}
	return string(value), true
}

func writeSetting(c *variant.Content, change Change) error {
	value := []byte(change.To)
	if change.To == "" {
		value, _ = json.Marshal(settings[change.Target](new(variant.Content)))
	}
	if json.Unmarshal(value, settings[change.Target](c)) != nil {
		return domain.BadField("value", "is not one that %s can take", change.Target)
	}
	return nil
}

func tidySetting(name, value string) (string, error) {
	var c variant.Content
	err := writeSetting(&c, Change{Target: name, To: strings.ToLower(value)})
	value, _ = readSetting(c, name)
	return value, err
}

func tidyNumber(target, value string) (string, error) {
	number, err := strconv.ParseFloat(value, 64)
	text, notFinite := json.Marshal(number)
	if err != nil || notFinite != nil || number < 0 {
		return "", domain.BadField("value", "must be a number, and not negative")
	}
	if _, name := option(target); name != "min_score" && name != "threshold" && number != math.Trunc(number) {
		return "", domain.BadField("value", "must be a whole number")
	}
	return string(text), nil
}
