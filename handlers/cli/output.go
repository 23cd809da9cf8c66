package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// printable keeps people's and models' text from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || !unicode.IsControl(r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// say prints a line of the result.
func (s *session) say(format string, args ...any) {
	_, _ = fmt.Fprintln(s.Out, printable(fmt.Sprintf(format, args...)))
}

// note prints a message that is not part of the result.
func (s *session) note(format string, args ...any) {
	_, _ = fmt.Fprintln(s.Err, printable(fmt.Sprintf(format, args...)))
}

// show prints a result: as JSON if that was asked for, and otherwise in words.
func show[T any](s *session, result T, err error, inWords func(T)) error {
	switch {
	case err != nil:
		return err
	case s.json:
		encoder := json.NewEncoder(s.Out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	inWords(result)
	return nil
}

// table prints rows in columns.
func (s *session) table(rows [][]any) {
	columns := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.Fields(printable(fmt.Sprint(cell))), " ")
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush()
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ask puts a question to the person at the terminal. With nobody there, the answer is empty.
func (s *session) ask(question string) string {
	if !isTerminal(s.In) || s.ctx.Err() != nil {
		return ""
	}
	_, _ = io.WriteString(s.Err, printable(question)+" ")
	// A read cannot be interrupted, so on Ctrl-C it is left behind.
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.In).ReadString('\n')
		answered <- line
	}()
	select {
	case answer := <-answered:
		return strings.TrimSpace(answer)
	case <-s.ctx.Done():
		return ""
	}
}
