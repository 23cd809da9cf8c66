package playbookfile

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"

	"encoding/json/jsontext"

	"go.yaml.in/yaml/v3"
)

const fence = "---\n"

// Format writes a file that parses to the same values. It keeps the Header,
// with the author's comments and layout, for as long as that is still true.
func Format(file File) []byte {
	if text := []byte(file.Header + file.Content.Instructions); file.describedBy(text) {
		return text
	}
	root := file.mapping()
	if text := file.under(liftExtra(root)); file.describedBy(text) {
		return text
	}
	// Something in Extra would be taken for one of Pawl's keys, so it all stays under "extra".
	return file.under(root)
}

func (f File) describedBy(text []byte) bool {
	parsed, _, err := read(text)
	return err == nil && (parsed.Name == "" || parsed.Name == f.Name) &&
		parsed.Content.Equal(f.Content) && parsed.Settings.Equal(f.Settings)
}

// mapping is the file's stored form, less the instructions, as YAML.
func (f File) mapping() *yaml.Node {
	stored := values{f.Name, f.Content, f.Settings}
	stored.Instructions = ""
	data, err := json.Marshal(stored)
	if err != nil {
		panic(err) // content only ever comes from JSON
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range entries(toYAML(decoder)) {
		if key.Value != "instructions" {
			root.Content = append(root.Content, key, value)
		}
	}
	return root
}

// liftExtra moves the entries of Extra to the top level, where their author had them.
func liftExtra(root *yaml.Node) *yaml.Node {
	lifted := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range entries(root) {
		if key.Value == "extra" {
			lifted.Content = append(lifted.Content, value.Content...)
		} else {
			lifted.Content = append(lifted.Content, key, value)
		}
	}
	return lifted
}

// under writes the instructions under fresh front matter. The fences are there
// even when it is empty, since the instructions may start with one of their own.
func (f File) under(root *yaml.Node) []byte {
	text := bytes.NewBufferString(fence)
	if len(root.Content) > 0 {
		encoder := yaml.NewEncoder(text)
		encoder.SetIndent(2)
		if err := encoder.Encode(root); err != nil {
			panic(err) // toYAML makes only nodes that can be written
		}
	}
	text.WriteString(fence + f.Content.Instructions)
	return text.Bytes()
}

// toYAML converts the next value of valid JSON, keeping the order of keys and the spelling of numbers.
func toYAML(decoder *jsontext.Decoder) *yaml.Node {
	token, _ := decoder.ReadToken()
	node := &yaml.Node{Kind: yaml.SequenceNode}
	switch token.Kind() {
	case '"':
		return textNode(token.String())
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		node.Content = append(node.Content, toYAML(decoder))
	}
	_, _ = decoder.ReadToken() // the closing bracket
	return node
}

// textNode quotes the text that the encoder would write in a style that reads back differently.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	unusual := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if strings.TrimLeft(text, " \n") != text || strings.ContainsFunc(text, unusual) || jsonNumber.MatchString(text) || text == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
