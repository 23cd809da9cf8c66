// Package playbookfile reads and writes playbook files: instructions under
// optional YAML front matter.
package playbookfile

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"

	"pawl/domain"
	"pawl/domain/playbook"
	"pawl/domain/variant"
	"pawl/formats/internal/plaintext"
)

const (
	maxHeader = 512 << 10

	// MaxBytes is the size limit of a file. UTF-16 may double the size of its text.
	MaxBytes = 2 * (maxHeader + variant.MaxInstructions)

	byteOrderMark = "\uFEFF"
)

var (
	openingFence = regexp.MustCompile(`\A\x{FEFF}?(?: *[\r\n])*(---)[ \t]*(?:[\r\n]|\z)`)
	closingFence = regexp.MustCompile(`[\r\n](---)[ \t]*(?:\r\n?|\n|\z)`)
)

// File is a playbook file. Header followed by Content.Instructions is its text.
type File struct {
	Name     string // from the front matter, or empty
	Header   string // every byte before the instructions, fences included
	Content  playbook.Content
	Settings playbook.Settings
}

// Parse reads and validates a playbook file. Each warning names its line.
func Parse(data []byte) (file File, warnings []string, err error) {
	if len(data) > MaxBytes {
		return File{}, nil, domain.TooLarge.Errorf("too_large", "the file is %d bytes; the instructions and the front matter may each be 512 KB", len(data))
	}
	text, err := plaintext.Decode(data)
	if err != nil {
		return File{}, nil, err
	}
	if bytes.HasPrefix(data, []byte(byteOrderMark)) {
		text = data // the header keeps the mark, so that the file comes back as it was
	}
	file, matter, err := read(text)
	if err != nil {
		return File{}, nil, err
	}
	if refusal := domain.Refusal(file.validate()); refusal != nil {
		if refusal.Field == "instructions" {
			return File{}, nil, refusal.OnLine(plaintext.Line(text, len(file.Header)))
		}
		return File{}, nil, refusal.OnLine(matter.lineOf(refusal.Field))
	}
	return file, matter.warnings, nil
}

// NameOf is the name of a playbook whose front matter gives none: the file's
// name less its extension or, for SKILL.md, the name of its folder.
func NameOf(path string) string {
	name := filepath.Base(path)
	if strings.EqualFold(name, "SKILL.md") {
		// A relative path may not spell out the folder.
		if absolute, err := filepath.Abs(path); err == nil {
			return filepath.Base(filepath.Dir(absolute))
		}
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// read takes a file apart without judging its values.
func read(text []byte) (File, *frontMatter, error) {
	source, headerSize, err := split(text)
	if err != nil {
		return File{}, nil, err
	}
	matter, err := readFrontMatter(source)
	if err != nil {
		return File{}, nil, err
	}
	file := File{
		Name:     matter.values.Name,
		Header:   string(text[:headerSize]),
		Content:  matter.values.Content,
		Settings: matter.values.Settings,
	}
	file.Content.Instructions = string(text[headerSize:])
	return file, matter, nil
}

// split finds the front matter. Its source starts where the file does, since
// the opening fence is valid YAML, so the parser's lines are the file's.
func split(text []byte) (source []byte, headerSize int, err error) {
	opening := openingFence.FindSubmatchIndex(text)
	if opening == nil {
		return nil, len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark))), nil
	}
	start := opening[3]
	line := plaintext.Line(text, start)
	closing := closingFence.FindSubmatchIndex(text[start:])
	switch {
	case closing == nil:
		return nil, 0, badFrontMatter(line, "the front matter that opens here is never closed: add a line of --- above the instructions")
	case start+closing[1] > maxHeader:
		return nil, 0, domain.TooLarge.Errorf("too_large", "the front matter is over the limit of 512 KB").OnLine(line)
	}
	return text[:start+closing[2]], start + closing[1], nil
}

func (f File) validate() error {
	if f.Name != "" {
		if err := domain.CheckName("name", f.Name); err != nil {
			return err
		}
	}
	if err := f.Content.Validate(); err != nil {
		return err
	}
	return f.Settings.Validate()
}

func badFrontMatter(line int, format string, args ...any) error {
	return domain.Invalid.Errorf("invalid_front_matter", format, args...).OnLine(line)
}
