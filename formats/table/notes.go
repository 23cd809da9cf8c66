package table

import (
	"fmt"
	"strconv"
	"strings"
)

const linesShown = 5

// Notes are remarks about lines of a file. One that recurs is made once, with its lines.
type Notes struct {
	remarks []string
	lines   map[string][]int
}

// Add makes a remark about a line, or about the whole file if the line is 0.
func (n *Notes) Add(line int, remark string) {
	if n.lines == nil {
		n.lines = make(map[string][]int)
	}
	lines := n.lines[remark]
	if len(lines) == 0 {
		n.remarks = append(n.remarks, remark)
	} else if lines[len(lines)-1] == line {
		return
	}
	n.lines[remark] = append(lines, line)
}

// List returns the remarks in the order they were first made.
func (n *Notes) List() []string {
	var list []string
	for _, remark := range n.remarks {
		list = append(list, nameLines(n.lines[remark])+remark)
	}
	return list
}

func nameLines(lines []int) string {
	var numbers []string
	for _, line := range lines[:min(len(lines), linesShown)] {
		numbers = append(numbers, strconv.Itoa(line))
	}
	switch shown := strings.Join(numbers, ", "); {
	case lines[0] == 0:
		return ""
	case len(lines) == 1:
		return "line " + shown + ": "
	case len(lines) > linesShown:
		return fmt.Sprintf("lines %s and %d more: ", shown, len(lines)-linesShown)
	default:
		return "lines " + shown + ": "
	}
}
