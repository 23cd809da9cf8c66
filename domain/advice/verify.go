package advice

import (
	"slices"
	"strings"

	"pawl/domain/change"
	"pawl/domain/evidence"
	"pawl/domain/patch"
)

// EditedLines lists the lines that an edit added or removed.
func EditedLines(published, draft string) (lines []patch.Piece) {
	for _, piece := range patch.Lines(strings.TrimRight(published, "\n")+"\n", strings.TrimRight(draft, "\n")+"\n") {
		for line := range strings.Lines(piece.Text) {
			if line = strings.TrimSpace(line); piece.Op != patch.Kept && line != "" {
				lines = append(lines, patch.Piece{Op: piece.Op, Text: line})
			}
		}
	}
	return lines
}

// FindingKind is the kind under which a refused finding is listed.
const FindingKind = "finding"

// What an edit can do.
const (
	Improves = "improves"
	Risks    = "risks"
	Removes  = "removes"
)

// Remark is a finding as a model writes it.
type Remark struct {
	Line     string              `json:"line" doc:"The added or removed line that this is about, copied exactly"`
	Evidence []evidence.Citation `json:"evidence" lenient:"true" upTo:"4"`
	Text     string              `json:"finding" doc:"In a sentence or two"`
	Kind     string              `json:"kind" choices:"improves,risks,removes"`
}

// Finding is what one edited line does.
type Finding struct {
	Kind string      `json:"kind" enum:"improves,risks,removes"`
	Line patch.Piece `json:"line"`
	Text string      `json:"finding"`
	evidence.Support
}

// Find adds the remarks that are about a line of the edit to a report. Praise needs a quote; a warning does not.
func (d Desk) Find(r *Report, edited []patch.Piece, remarks []Remark) {
	for _, remark := range remarks[:min(len(remarks), 2*MaxProposals)] {
		finding := Finding{Kind: strings.ToLower(strings.TrimSpace(remark.Kind)), Text: d.words(remark.Text), Support: d.Evidence.Check(remark.Evidence)}
		quoted := strings.TrimLeft(remark.Line, "+- ")
		// A reworded line is there twice, and only a removal is about the old wording.
		for _, line := range edited {
			if patch.Holds(line.Text, quoted) && (finding.Line.Op == "" || finding.Line.Op != line.Op && (line.Op == patch.Removed) == (finding.Kind == Removes)) {
				finding.Line = line
			}
		}
		switch {
		case !slices.Contains([]string{Improves, Risks, Removes}, finding.Kind):
			r.Refuse(FindingKind, "", change.Refusal{Code: change.BadValue, Reason: "it does not say whether the edit improves, risks or removes something"})
		case finding.Line.Op == "":
			r.Refuse(FindingKind, "", change.Refusal{Code: "line_not_edited", Reason: "the line that it names is not part of the edit"})
		case finding.Kind == Improves && len(finding.Quotes) == 0:
			r.Refuse(FindingKind, "", change.Refusal{Code: "no_evidence", Reason: "it is in the edit's favour, and none of its quotes is in the evidence"})
		default:
			r.Findings = append(r.Findings, finding)
		}
	}
}
