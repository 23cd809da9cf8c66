package playbookfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"sort"

	"go.yaml.in/yaml/v3"

	"pawl/domain"
)

const maxDepth = 64

var (
	lineEnd     = regexp.MustCompile(`\r\n?|\n`)
	errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

// parseYAML returns a mapping that JSON could hold: it is of bounded size and
// depth, has no aliases, and its keys are unique text.
func parseYAML(source []byte) (*yaml.Node, error) {
	root, err := parseDocument(source)
	switch {
	case err != nil:
		cause := errorPrefix.ReplaceAllString(err.Error(), "")
		return nil, badFrontMatter(faultyLine(source, err), "the front matter is not valid YAML: %s (indent with spaces, and quote a value that holds a colon or starts with a symbol)", cause)
	case root == nil || isNull(root):
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case root.Kind != yaml.MappingNode:
		return nil, badFrontMatter(root.Line, "the front matter must be lines of key: value; if this is part of the instructions, start the file with two more lines of ---")
	}
	budget := 2 * maxHeader // more than any source without aliases can use
	return root, expand(root, 0, &budget)
}

func parseDocument(source []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the end of the document")
	}
	return first.Content[0], nil
}

// faultyLine finds the first line by which the source fails in this way. The
// parser itself names the start of the enclosing block, or no line at all.
func faultyLine(source []byte, fault error) int {
	ends := lineEnd.FindAllIndex(source, -1)
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := parseDocument(source[:ends[i][1]])
		return err != nil && err.Error() == fault.Error()
	})
}

// expand replaces aliases with what they stand for. Every use is charged to
// the budget, so aliases of aliases can't blow up later work.
func expand(node *yaml.Node, depth int, budget *int) error {
	if *budget -= 1 + len(node.Value); *budget < 0 {
		return domain.TooLarge.Errorf("too_large", "the aliases in the front matter expand to more than 1 MB").OnLine(node.Line)
	}
	if depth > maxDepth {
		return domain.TooLarge.Errorf("too_deep", "the front matter is nested more than %d deep", maxDepth).OnLine(node.Line)
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if err := expand(node.Content[i], depth+1, budget); err != nil {
			return err
		}
	}
	if node.Kind == yaml.MappingNode {
		return checkKeys(node)
	}
	return nil
}

func checkKeys(mapping *yaml.Node) error {
	lines := make(map[string]int)
	for key := range entries(mapping) {
		switch first, seen := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return badFrontMatter(key.Line, "a key must be text; put quotes around a value that starts with {{")
		case key.Tag == "!!merge":
			return badFrontMatter(key.Line, "merging with << is not supported: write the keys out")
		case seen:
			return domain.Invalid.Errorf("duplicate_key", "%.60q is already set on line %d", key.Value, first).OnField(key.Value).OnLine(key.Line)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

// entries yields the keys and values of a mapping, and nothing for any other node.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
