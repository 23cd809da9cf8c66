package knowledge

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pawl/domain"
)

// The limits of a document.
const (
	MaxDocument = 1 << 20
	maxName     = 200
	maxMetadata = 32
	maxValue    = 200
)

// Upload is a document as its owner has it.
type Upload struct {
	Name     string            `json:"name" doc:"One that ends in .json is read as JSON, and any other as Markdown or text"`
	Text     string            `json:"text"`
	Metadata map[string]string `json:"metadata,omitempty" doc:"What searches can filter by"`
}

// Heading is what a search can tell of a document.
type Heading struct {
	Name     string            `json:"name"`
	Title    string            `json:"title,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

// Document is an upload, split into passages.
type Document struct {
	Heading
	Passages []Passage `json:"passages"`
}

// Passage is the unit that a search returns. It starts with the headings that it stands under.
type Passage struct {
	Text   string `json:"text"`
	Vector Vector `json:"vector,omitempty" doc:"A signed byte for each dimension"`
}

func (d Document) hash() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(d.Heading) // it holds only strings
	for _, p := range d.Passages {
		sum.Write([]byte(p.Text + "\x00"))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Read checks an upload, and splits it.
func (u Upload) Read() (Document, error) {
	if err := u.validate(); err != nil {
		return Document{}, err
	}
	d, text := Document{Name: u.Name, Metadata: u.Metadata}, strings.TrimPrefix(u.Text, "\ufeff")
	if strings.EqualFold(path.Ext(u.Name), ".json") && strings.TrimSpace(text) != "" {
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
			return d, domain.Invalid.Errorf("unreadable_document", "%s is not valid JSON", u.Name)
		}
		text = fromJSON(value)
	}
	if d.Title, d.Passages = split(text); len(d.Passages) == 0 {
		return d, domain.Invalid.Errorf("empty_document", "%s has no words to search", u.Name)
	}
	return d, nil
}

func (u Upload) validate() error {
	switch {
	case strings.Trim(u.Name, "./ ") == "" || len(u.Name) > maxName || garbled(u.Name) || strings.ContainsFunc(u.Name, unicode.IsControl):
		return domain.BadField("name", "%.200q must be 1 to %d bytes of text, and more than dots and slashes", u.Name, maxName)
	case len(u.Text) > MaxDocument:
		return domain.TooLarge.Errorf("too_large", "%s is %d bytes, and the limit is 1 MB: split it", u.Name, len(u.Text))
	case garbled(u.Text):
		return domain.Invalid.Errorf("unreadable_document", "%s is not UTF-8 text, or has lost characters: save it as UTF-8 Markdown, text or JSON", u.Name)
	case len(u.Metadata) > maxMetadata:
		return domain.BadField("metadata", "of %s has more than %d entries", u.Name, maxMetadata)
	}
	for key, value := range u.Metadata {
		if key == "" || len(key) > maxValue || len(value) > maxValue {
			return domain.BadField("metadata", "of %s needs names of 1 to %d bytes, and values no longer", u.Name, maxValue)
		}
	}
	return nil
}

// garbled also finds the mark that a decoder leaves for bytes that it could not read.
func garbled(text string) bool {
	return strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(text, 0)
}

// fromJSON writes a value as Markdown. An article's title and body stand as they are, and any other field is a line.
func fromJSON(value any) string {
	var out strings.Builder
	var write func(label string, value any)
	write = func(label string, value any) {
		switch value := value.(type) {
		case nil:
		case []any:
			for _, item := range value {
				write(label, item)
			}
		case map[string]any:
			if title, isText := value["title"].(string); isText && label == "" {
				fmt.Fprintf(&out, "# %s\n", strings.Join(strings.Fields(title), " "))
				delete(value, "title")
				delete(value, "id")
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if label == "" && (key == "content" || key == "text" || key == "body") {
					write("", value[key])
				} else {
					write(strings.TrimSpace(label+" "+key), value[key])
				}
			}
			out.WriteString("\n")
		default:
			if text := fmt.Sprint(value); label != "" && text != "" {
				fmt.Fprintf(&out, "%s: %s\n", label, text)
			} else {
				out.WriteString(text + "\n")
			}
		}
	}
	write("", value)
	return out.String()
}

// ReadAll is Read for uploads that are taken whole or not at all.
func ReadAll(uploads []Upload) (documents []Document, err error) {
	named := map[string]bool{}
	for _, u := range uploads {
		d, failure := u.Read()
		if named[u.Name] {
			failure = cmp.Or[error](failure, domain.BadField("documents", "names %q twice", u.Name))
		}
		if failure != nil {
			return nil, failure
		}
		documents, named[u.Name] = append(documents, d), true
	}
	return documents, nil
}
