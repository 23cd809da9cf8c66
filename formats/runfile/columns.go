package runfile

import (
	"iter"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/formats/internal/naming"
)

var outputNames = naming.Ranking{
	"output",
	"outputs response answer completion reply bot_response bot_answer bot_reply bot_message assistant_response assistant_message " +
		"agent_response ai_response model_response model_output actual_output",
	"assistant bot a",
}

// otherFields has the names of each field but the input and the output: its
// own, and then others from the surest down. An earlier field chooses first.
var otherFields = []naming.Ranking{
	strings.Fields("rating thumbs thumb user_rating vote liked helpful thumbs_up feedback user_feedback"),
	strings.Fields("id run_id message_id request_id trace_id"),
	strings.Fields("at timestamp created_at datetime started_at start_time sent_at date created time ts"),
	strings.Fields("version playbook_version prompt_version"),
	strings.Fields("house_version"),
	strings.Fields("comment comments feedback_comment feedback_text user_comment feedback user_feedback"),
	strings.Fields("person person_id user_id customer_id user_email email user customer"),
	strings.Fields("conversation conversation_id session_id thread_id chat_id session thread"),
	strings.Fields("engine channel"),
	{"cost_usd"},
	{"outcome"}, {"status"}, {"playbook"}, {"vars"}, {"tool_calls"}, {"skills"}, {"context_files"},
	{"tokens"}, {"latency_ms"}, {"source"}, {"erased"},
}

// known reports whether a name would be read as more than a variable.
func (o Options) known(column string) bool {
	return o.names(column) || rankInput(column) != naming.Unranked || rankOutput(column) != naming.Unranked ||
		slices.ContainsFunc(otherFields, func(names naming.Ranking) bool { return names.Rank(column) != naming.Unranked })
}

func (o Options) names(column string) bool {
	return naming.Same(column, o.Input) || naming.Same(column, o.Output) || naming.Same(column, o.Rating)
}

// wrapper reports whether other tools nest the real columns in this one.
func (o Options) wrapper(column string) bool {
	name := naming.Fold(column)
	return (name == "inputs" || name == "outputs") && !o.names(column)
}

func rankInput(column string) int  { return naming.Inputs.RankInGroup(column, naming.InputGroup) }
func rankOutput(column string) int { return outputNames.RankInGroup(column, naming.OutputGroup) }

// choose gives each field its column. No column serves two.
func (o Options) choose(columns []string) (map[string]string, error) {
	named := map[string]string{"input": o.Input, "output": o.Output, "rating": o.Rating}
	chosen, free := make(map[string]string), slices.Clone(columns)
	pick := func(field string, rank func(string) int, needed bool) error {
		found := naming.Best(free, func(column string) int {
			if named[field] != "" || o.names(column) {
				return naming.RankAgainst(named[field], column)
			}
			return rank(column)
		})
		if len(found) == 1 {
			chosen[field] = found[0]
			free = slices.DeleteFunc(free, func(column string) bool { return naming.Same(column, found[0]) })
		} else if len(found) > 1 || needed || named[field] != "" {
			return naming.Unknown(columns, field, "--input, --output and --rating", named[field], found)
		}
		return nil
	}
	if err := pick("input", rankInput, true); err != nil {
		return nil, err
	}
	// An export has no outputs if every run in it failed or only called tools.
	export := slices.Contains(columns, "playbook") && (slices.Contains(columns, "status") || slices.Contains(columns, "tool_calls"))
	if err := pick("output", rankOutput, !export); err != nil {
		return nil, err
	}
	for _, names := range otherFields {
		if err := pick(names[0], names.Rank, false); err != nil {
			return nil, err
		}
	}
	return chosen, nil
}

// value is a cell's text, and where it is.
type value struct {
	text, column string
	line         int
}

// values yields what each row has for a field.
func (r *reader) values(field string) iter.Seq[value] {
	holds := make([]bool, len(r.Columns))
	for i, column := range r.Columns {
		holds[i] = naming.Same(column, r.chosen[field])
	}
	return func(yield func(value) bool) {
		for _, row := range r.Rows {
			for _, cell := range row.Cells {
				if holds[cell.Column] && !yield(value{strings.TrimSpace(cell.Text), r.Columns[cell.Column], row.Line}) {
					return
				}
			}
		}
	}
}

func (v value) refuse(code, format string, args ...any) error {
	return domain.Invalid.Errorf(code, "%q has %.40q, "+format, append([]any{v.column, v.text}, args...)...).OnField(v.column).OnLine(v.line)
}
