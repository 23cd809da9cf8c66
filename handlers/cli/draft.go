package cli

import (
	"github.com/spf13/cobra"

	"pawl/domain/playbook"
	"pawl/formats/playbookfile"
	"pawl/handlers"
)

func (s *session) draft() *cobra.Command {
	example := "  pawl draft support > support.md\n  pawl draft support support.md"
	return s.command("draft NAME [FILE]", "Print the draft, or replace it with a file's content. The draft serves nobody", example, cobra.RangeArgs(1, 2), func(args []string) error {
		ref := handlers.PlaybookRef{Name: args[0]}
		draft, err := call(s, handlers.GetDraft, handlers.PlaybookAsOf{PlaybookRef: ref})
		if err != nil || len(args) == 1 {
			return show(s, draft, err, func(d playbook.Draft) { _, _ = s.Out.Write(playbookfile.Format(playbookfile.File{Content: d.Content})) })
		}
		data, err := s.read(args[1], playbookfile.MaxBytes)
		if err != nil {
			return err
		}
		file, warnings, err := playbookfile.Parse(data)
		for _, warning := range warnings {
			s.note("warning: %s", warning)
		}
		if err == nil {
			draft, err = call(s, handlers.EditDraft, handlers.PlaybookWith[playbook.EditDraft]{PlaybookRef: ref, Body: playbook.EditDraft{Revision: draft.Revision, Content: file.Content}})
		}
		return show(s, draft, err, func(d playbook.Draft) { s.say("The draft of %s is at revision %d.", ref.Name, d.Revision) })
	})
}

func (s *session) publish() *cobra.Command {
	var in handlers.PlaybookWith[handlers.Publication]
	c := s.command("publish NAME", "Make the next version from the draft", "  pawl publish support -m 'Explains refunds'", cobra.ExactArgs(1), func(args []string) error {
		in.Name = args[0]
		result, err := call(s, handlers.PublishDraft, in)
		return show(s, result, err, func(p handlers.Published) { s.say("%s: %s", p.Name, p.Message) })
	})
	c.Flags().StringVarP(&in.Body.Rationale, "message", "m", "", "why it changed, for the history")
	return c
}
