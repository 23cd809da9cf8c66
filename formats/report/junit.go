package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

const junitColumns = 2000 // of a question or an answer

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	testCounts
	Suite testSuite `xml:"testsuite"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	testCounts
	Cases []testCase `xml:"testcase"`
}

type testCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type testCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Failure *testProblem `xml:"failure"`
	Error   *testProblem `xml:"error"`
	Skipped *testProblem `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type testProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes one test for the gate and one for each case. No case fails unless
// the gate has, so the file never disagrees with the exit status.
func JUnit(w io.Writer, r Report) error {
	var overview strings.Builder
	if err := Text(&overview, r); err != nil {
		return err
	}
	suite := testSuite{Name: "pawl." + cmp.Or(r.Suite, r.Playbook, "compare")}
	gate, failed := testCase{Name: "gate"}, r.Gate.Status == "failed"
	switch problem := (&testProblem{cmp.Or(r.Gate.Reason, r.Summary), overview.String()}); {
	case failed:
		gate.Failure = problem
	case r.Gate.Status == "inconclusive":
		gate.Error = problem
	default:
		gate.Output = problem.Text
	}
	suite.add(gate)
	for _, g := range r.outline().Groups {
		for _, e := range g.Cases {
			suite.add(junitCase(g.heading, e, failed))
		}
	}
	text, err := xml.MarshalIndent(testSuites{testCounts: suite.testCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func junitCase(h heading, e entry, gateFailed bool) testCase {
	test := testCase{Name: fmt.Sprintf("case %d: %s", e.Number, excerpt(e.Question(), 80))}
	if h.Outcome == Passed {
		return test
	}
	problem := &testProblem{Message: h.Title}
	for _, f := range e.story() {
		problem.Text += f.Label + ": " + excerpt(f.Text, junitColumns) + "\n"
	}
	switch {
	case h.Outcome == Undecided:
		test.Skipped = problem
	case h.Outcome == Broken && (e.Confirmed || e.MustPass) && gateFailed:
		test.Failure = problem
	default:
		test.Output = h.Title + "\n" + problem.Text
	}
	return test
}

func (s *testSuite) add(test testCase) {
	test.Class = s.Name
	s.Cases = append(s.Cases, test)
	s.Tests++
	switch {
	case test.Failure != nil:
		s.Failures++
	case test.Error != nil:
		s.Errors++
	case test.Skipped != nil:
		s.Skipped++
	}
}
