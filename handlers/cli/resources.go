package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"pawl/domain/resource"
	"pawl/formats/playbookfile"
	"pawl/handlers"
)

// readResource reads a skill or a context file, and names it as a playbook file would be.
func (s *session) readResource(kind resource.Kind, path string) (resource.Text, error) {
	data, err := s.read(path, 1<<20)
	text := resource.Text{Kind: kind, Name: playbookfile.NameOf(path), Body: string(data)}
	if kind == resource.Skill && err == nil {
		var file playbookfile.File
		if file, _, err = playbookfile.Parse(data); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		text.Name = cmp.Or(file.Name, text.Name)
	}
	return text, err
}

func (s *session) saveResource(text resource.Text, private bool) (resource.Text, error) {
	if text.Kind == resource.Skill {
		return call(s, handlers.SaveSkill, handlers.SkillUpload{Name: text.Name, Private: private, Body: []byte(text.Body)})
	}
	ref := handlers.ContextFileRef{Name: text.Name}
	return call(s, handlers.SaveContextFile, handlers.ContextUpload{ContextFileRef: ref, Description: text.Description, OnDemand: text.OnDemand, Body: []byte(text.Body)})
}

// resourceFlags is what the command line says of a skill or a context file.
type resourceFlags struct {
	resource.Text
	private bool
}

func (s *session) skill() *cobra.Command {
	var given resourceFlags
	c := s.resourceCommand(resource.Skill, "save FILE", "Save a SKILL.md that playbooks can bind under skills", "  pawl skill save refunds/SKILL.md", &given)
	c.Flags().BoolVar(&given.private, "private", false, "keep a new skill to yourself, until you share it")
	members := append([]*cobra.Command{c, s.share()}, proposalCommands(s, "skill", "refunds", handlers.SkillRevisions)...)
	return group("skill", "Save and improve skills: procedures that playbooks load on demand", members...)
}

func (s *session) share() *cobra.Command {
	return s.command("share NAME", "Share a private skill with the whole workspace", "  pawl skill share refunds", cobra.ExactArgs(1), func(args []string) error {
		text, err := call(s, handlers.ShareSkill, handlers.SkillRef{Name: args[0]})
		return show(s, text, err, func(text resource.Text) { s.say("The skill %s is shared.", text.Name) })
	})
}

func (s *session) contextFile() *cobra.Command {
	var given resourceFlags
	c := s.resourceCommand(resource.ContextFile, "save FILE", "Save a context file that playbooks can bind under context_files", "  pawl context save prices.md", &given)
	c.Flags().BoolVar(&given.OnDemand, "on-demand", false, "let the agent read it when it needs it, instead of always giving it")
	c.Flags().StringVar(&given.Description, "description", "", "what it holds, so that the agent knows when to read it")
	members := append([]*cobra.Command{c}, proposalCommands(s, "context", "prices", handlers.ContextRevisions)...)
	return group("context", "Save and improve context files: text that playbooks share", members...)
}

func (s *session) resourceCommand(kind resource.Kind, use, short, example string, given *resourceFlags) *cobra.Command {
	c := s.command(use, short, example, cobra.ExactArgs(1), func(args []string) error {
		text, err := s.readResource(kind, args[0])
		if text.Name, text.Description, text.OnDemand = cmp.Or(given.Name, text.Name), given.Description, given.OnDemand; err == nil {
			text, err = s.saveResource(text, given.private)
		}
		return show(s, text, err, func(text resource.Text) { s.say("The %s %s is at version %d.", kind, text.Name, text.Version) })
	})
	c.Flags().StringVar(&given.Name, "name", "", "its name, instead of the file's")
	return c
}
