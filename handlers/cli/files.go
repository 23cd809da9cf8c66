package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/formats/playbookfile"
	"pawl/handlers"
)

// readPlaybook reads a playbook file, and checks it before anything is sent.
func (s *session) readPlaybook(path string) ([]byte, playbookfile.File, error) {
	data, err := s.read(path, playbookfile.MaxBytes)
	if err != nil {
		return nil, playbookfile.File{}, err
	}
	file, _, err := playbookfile.Parse(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return data, file, err
}

// uploads reads every file, so that one broken file stops them all.
func (s *session) uploads(paths []string, name, rationale string) ([]handlers.FileUpload, error) {
	var uploads []handlers.FileUpload
	for _, path := range paths {
		data, file, err := s.readPlaybook(path)
		if err != nil {
			return nil, err
		}
		upload := handlers.FileUpload{Rationale: rationale, Body: data}
		if upload.Name = cmp.Or(name, file.Name, playbookfile.NameOf(path)); upload.Name == "-" {
			return nil, domain.BadField("--name", "is needed for standard input, unless its front matter has a name")
		}
		if err := domain.CheckName("name", upload.Name); err != nil {
			return nil, fmt.Errorf("%s: %w; give another with --name", path, err)
		}
		if i := slices.IndexFunc(uploads, func(u handlers.FileUpload) bool { return u.Name == upload.Name }); i >= 0 {
			return nil, domain.Invalid.Errorf("same_name", "%s and %s would both be the playbook %q", paths[i], path, upload.Name)
		}
		uploads = append(uploads, upload)
	}
	return uploads, nil
}

func (s *session) push() *cobra.Command {
	var name, rationale string
	c := s.command("push FILE...", "Send playbook files; a changed one is published", "  pawl push support.md\n  pawl push prompts/*.md -m 'Shorter greetings'", cobra.MinimumNArgs(1), func(paths []string) error {
		uploads, err := s.uploads(paths, name, rationale)
		if err != nil {
			return err
		}
		var results handlers.Page[handlers.Published]
		for i, upload := range uploads {
			result, err := call(s, either(s, handlers.PushFile, handlers.PushHouseFile), upload)
			if err != nil {
				return fmt.Errorf("%s: %w", paths[i], err)
			}
			for _, warning := range result.Warnings {
				s.note("%s: warning: %s", paths[i], warning)
			}
			if results.Items = append(results.Items, result); !s.json {
				s.say("%s: %s", result.Name, result.Message)
			}
		}
		return show(s, results, nil, func(handlers.Page[handlers.Published]) {})
	})
	c.Flags().StringVar(&name, "name", "", "the playbook's name; by default the one in the front matter, or the file's")
	c.Flags().StringVarP(&rationale, "message", "m", "", "why it changed")
	return c
}

func (s *session) pull() *cobra.Command {
	var ref handlers.FileRef
	c := s.command("pull NAME", "Print the live playbook as a file", "  pawl pull support > support.md\n  pawl pull support --version 2", cobra.ExactArgs(1), func(args []string) error {
		ref.Name = args[0]
		switch {
		case s.json && s.house:
			return domain.BadField("--house", "prints the file, and has no JSON form")
		case s.json && ref.Version != 0:
			version, err := call(s, handlers.GetVersion, handlers.VersionRef{PlaybookAsOf: ref.PlaybookAsOf, Version: ref.Version})
			return show(s, version, err, nil)
		case s.json:
			live, err := call(s, handlers.GetLive, ref.Served)
			live.Body = append(live.Body, '\n')
			return s.copy(live.Document, err)
		}
		return s.copy(call(s, either(s, handlers.PullFile, handlers.PullHouseFile), ref))
	})
	c.Flags().IntVar(&ref.Version, "version", 0, "this version, instead of the live one")
	c.Flags().StringVar(&ref.Environment, "environment", "", "what this environment serves, instead of production")
	asOfFlag(c, &ref.When)
	return c
}

func asOfFlag(c *cobra.Command, when *handlers.When) {
	c.Flags().StringVar(&when.AsOf, "as-of", "", "as it stood at this time (RFC 3339) or event position")
}

// copy prints a document byte for byte, unless a terminal would act on it.
func (s *session) copy(document handlers.Document, err error) error {
	if err != nil {
		return err
	}
	if isTerminal(s.Out) {
		document.Body = []byte(printable(string(document.Body)))
	}
	_, err = s.Out.Write(document.Body)
	return err
}
