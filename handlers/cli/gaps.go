package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"pawl/domain/knowledge"
	"pawl/domain/topic"
	"pawl/handlers"
)

func topicRef(args []string) handlers.TopicRef {
	return handlers.TopicRef{Name: args[0], Topic: args[1]}
}

func topicStatus(t handlers.Topic) string {
	if t.Status == topic.Covered {
		return "covered by " + t.CoveredBy.Base + "/" + t.CoveredBy.Document
	}
	return string(t.Status)
}

func (s *session) sayTopic(t handlers.Topic) {
	s.say("The topic %s is %s.", t.ID, topicStatus(t))
	if t.Draft != nil {
		s.say("%s", t.Draft.Summary)
	}
	for _, question := range t.Questions {
		s.say("%s", indent(moment(question.At)+"  "+question.Text))
	}
}

func (s *session) gaps() *cobra.Command {
	var everything bool
	c := s.command("gaps NAME [TOPIC]", "List the open topics that a playbook's knowledge did not answer, or the questions of one", "  pawl knowledge gaps support", cobra.RangeArgs(1, 2), func(args []string) error {
		if len(args) == 2 {
			t, err := call(s, handlers.GetTopic, topicRef(args))
			return show(s, t, err, s.sayTopic)
		}
		var query handlers.TopicQuery
		if query.Name = args[0]; !everything {
			query.Status = topic.Open
		}
		page, err := all(s, handlers.ListTopics, &query, &query.Paging)
		return show(s, page, err, func(page handlers.Page[handlers.Topic]) {
			rows := [][]any{{"TOPIC", "ASKED", "LAST", "STATUS", "ABOUT"}}
			for _, t := range page.Items {
				rows = append(rows, []any{t.ID, t.Count, moment(t.Last), topicStatus(t), cmp.Or(knowledge.Clip(t.Title, 120), "-")})
			}
			if len(page.Items) == 0 {
				s.say("%s has no open gaps.", args[0])
			} else {
				s.table(rows)
			}
		})
	})
	c.Flags().BoolVar(&everything, "all", false, "list covered and dismissed topics too")
	return c
}

func (s *session) dismissGap() *cobra.Command {
	return s.command("dismiss NAME TOPIC", "Say that a playbook's topic needs no document", "  pawl knowledge dismiss support TOPIC", cobra.ExactArgs(2), func(args []string) error {
		t, err := call(s, handlers.DismissTopic, topicRef(args))
		return show(s, t, err, s.sayTopic)
	})
}

func (s *session) reopenGap() *cobra.Command {
	return s.command("reopen NAME TOPIC", "Open a playbook's topic again", "  pawl knowledge reopen support TOPIC", cobra.ExactArgs(2), func(args []string) error {
		t, err := call(s, handlers.ReopenTopic, topicRef(args))
		return show(s, t, err, s.sayTopic)
	})
}

func (s *session) coverGap() *cobra.Command {
	return s.command("cover NAME TOPIC BASE DOCUMENT", "Name the document that answers a playbook's topic", "  pawl knowledge cover support TOPIC help returns.md", cobra.ExactArgs(4), func(args []string) error {
		t, err := call(s, handlers.CoverTopic, handlers.Covering{TopicRef: topicRef(args), Body: topic.Cover{Base: args[2], Document: args[3]}})
		return show(s, t, err, s.sayTopic)
	})
}
