package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pawl/domain"
	"pawl/domain/evaluation"
	"pawl/domain/knowledge"
	"pawl/formats/report"
	"pawl/handlers"
)

func (s *session) knowledgeDraft() *cobra.Command {
	return group("draft", "Have a passage drafted for a gap, fill it in, check it and add it",
		s.draftWrite(), s.draftShow(), s.draftEdit(), s.draftAdd(), s.draftCheck(), s.draftLater())
}

// settledDraft reads a draft once it is no longer being written or added.
func (s *session) settledDraft(ref handlers.TopicRef) (d handlers.KnowledgeDraft, err error) {
	for busy := true; busy && err == nil; busy = d.Busy() {
		d, err = call(s, handlers.GetKnowledgeDraft, handlers.TopicWait{TopicRef: ref, Wait: 30})
	}
	return d, err
}

// draftAfter waits for a request to write or add a draft, and fails if that did.
func (s *session) draftAfter(ref handlers.TopicRef, err error) error {
	if err != nil {
		return err
	}
	d, err := s.settledDraft(ref)
	if err == nil && d.Trouble != "" {
		return fmt.Errorf("nothing came of it: %s", d.Trouble)
	}
	return show(s, d, err, s.sayDraft)
}

func (s *session) sayDraft(d handlers.KnowledgeDraft) {
	if s.say("%s", d.Summary); !d.Waits() {
		return
	}
	s.say("\nRevision %d, to be added to %s as %s:\n\n%s\n", d.Revision, d.Base, d.Document, indent(strings.TrimSpace(d.Text)))
	for _, source := range d.Sources {
		s.say("From %s%s: %q", source.Document, map[bool]string{true: ", which has changed since"}[source.Gone], source.Quote)
	}
	if d.Unsupported {
		s.say("Unsupported: no document backs it.")
	}
	if d.Dropped+d.Guesses > 0 {
		s.say("Dropped %s that no document has, and blanked %s.", domain.Count(d.Dropped, "quote"), domain.Count(d.Guesses, "guessed figure"))
	}
	if d.Newer != nil {
		s.say("Added since: %s.", strings.Join(d.Newer, ", "))
	}
}

func (s *session) draftWrite() *cobra.Command {
	var in handlers.TopicWith[handlers.Drafting]
	c := s.command("write NAME TOPIC", "Have a passage drafted for a playbook's open topic, or drafted again", "  pawl knowledge draft write support TOPIC", cobra.ExactArgs(2), func(args []string) error {
		in.TopicRef = topicRef(args)
		_, err := paid(s, handlers.DraftKnowledge, &in, &in.Body.Confirmed)
		return s.draftAfter(in.TopicRef, err)
	})
	c.Flags().StringVar(&in.Body.Base, "base", "", "the knowledge base; by default the playbook's first that you may edit")
	c.Flags().StringVar(&in.Body.Model, "model", "", "the profile that writes; by default the playbook's writer")
	yesFlag(c, &in.Body.Confirmed)
	return c
}

func (s *session) draftShow() *cobra.Command {
	var bare bool
	c := s.command("show NAME TOPIC", "Show a topic's draft", "  pawl knowledge draft show support TOPIC --text > draft.md", cobra.ExactArgs(2), func(args []string) error {
		d, err := s.settledDraft(topicRef(args))
		if !bare {
			return show(s, d, err, s.sayDraft)
		} else if err == nil && d.Text == "" {
			return domain.Conflict.Errorf("no_text", "%s", d.Summary)
		}
		return show(s, d, err, func(d handlers.KnowledgeDraft) { s.say("%s", strings.TrimSpace(d.Text)) })
	})
	c.Flags().BoolVar(&bare, "text", false, "print only its text, to be edited")
	return c
}

// wordingFlags returns how to complete a wording from its flags, and the file that the arguments may name.
func (s *session) wordingFlags(c *cobra.Command, w *handlers.DraftWording) func(args []string) error {
	var name string
	c.Flags().StringVar(&name, "as", "", "the name that the document is to have")
	c.Flags().StringToStringVar(&w.Metadata, "meta", nil, "KEY=VALUE that searches can filter it by")
	c.Flags().IntVar(&w.Revision, "revision", 0, "refuse if the draft is no longer at this revision")
	return func(args []string) error {
		if name != "" {
			w.Document = &name
		}
		if len(args) > 2 {
			text, err := s.read(args[2], knowledge.MaxDraft)
			if w.Text = new(string(text)); err != nil {
				return err
			}
		}
		d, err := s.settledDraft(topicRef(args))
		if w.Revision == 0 {
			w.Revision = d.Revision
		}
		return err
	}
}

func (s *session) draftEdit() *cobra.Command {
	var in handlers.TopicWith[handlers.DraftWording]
	var complete func([]string) error
	c := s.command("edit NAME TOPIC [FILE]", "Replace a draft's text, name or metadata", "  pawl knowledge draft edit support TOPIC draft.md", cobra.RangeArgs(2, 3), func(args []string) error {
		in.TopicRef = topicRef(args)
		if err := complete(args); err != nil {
			return err
		}
		standing, err := call(s, handlers.EditKnowledgeDraft, in)
		return show(s, standing, err, func(d handlers.DraftStanding) { s.say("%s", d.Summary) })
	})
	complete = s.wordingFlags(c, &in.Body)
	return c
}

func (s *session) draftAdd() *cobra.Command {
	var in handlers.TopicWith[handlers.DraftAddition]
	var complete func([]string) error
	c := s.command("add NAME TOPIC [FILE]", "Add a draft, or your wording of it, to its knowledge base, and cover its topic", "  pawl knowledge draft add support TOPIC draft.md", cobra.RangeArgs(2, 3), func(args []string) error {
		in.TopicRef = topicRef(args)
		err := complete(args)
		if err == nil {
			_, err = paid(s, handlers.AddKnowledgeDraft, &in, &in.Body.Confirmed)
		}
		return s.draftAfter(in.TopicRef, err)
	})
	complete = s.wordingFlags(c, &in.Body.DraftWording)
	c.Flags().BoolVar(&in.Body.EvenIfStale, "even-if-stale", false, "add it though the base has gained documents since it was written")
	yesFlag(c, &in.Body.Confirmed)
	return c
}

func (s *session) draftLater() *cobra.Command {
	var undo bool
	c := s.command("later NAME TOPIC", "Leave a topic aside for the open session", "  pawl knowledge draft later support TOPIC", cobra.ExactArgs(2), func(args []string) (err error) {
		in := handlers.TopicLater{Topic: args[1]}
		if in.SessionRef, err = s.openSession(args[0]); err != nil {
			return err
		}
		in.Body.Later = new(!undo)
		now, err := call(s, handlers.SetTopicAside, in)
		return show(s, now, err, func(now handlers.Session) { s.sayUnderstanding(*now.Understanding) })
	})
	c.Flags().BoolVar(&undo, "undo", false, "take it up again")
	return c
}

func (s *session) draftCheck() *cobra.Command {
	w := &walk{session: s}
	var in handlers.SessionTopicWith[handlers.DraftCheckPricing]
	var list, retrieval bool
	example := "  pawl knowledge draft check support TOPIC --list\n  pawl knowledge draft check support TOPIC --questions 3,8,11,12,20 --retrieval"
	c := s.command("check NAME TOPIC", "Test the open session's selected changes with and without a draft", example, cobra.ExactArgs(2), func(args []string) (err error) {
		if in.SessionRef, err = s.openSession(args[0]); err != nil {
			return err
		}
		if in.Topic = args[1]; list {
			return s.listCheckQuestions(in.SessionTopicRef)
		} else if retrieval {
			in.Body.Mode = evaluation.Retrieval
		}
		if err = w.checkDraft(in); errors.Is(err, errPaused) {
			return nil
		}
		return err
	})
	c.Flags().BoolVar(&list, "list", false, "only list the questions that can be picked")
	c.Flags().IntSliceVar(&in.Body.Questions, "questions", nil, "the numbers of at least five of them; by default those that are suggested")
	c.Flags().BoolVar(&retrieval, "retrieval", false, "have search find the draft, instead of giving it as context")
	yesFlag(c, &w.yes)
	return c
}

func (s *session) listCheckQuestions(ref handlers.SessionTopicRef) error {
	query := handlers.CheckQuestionPage{SessionTopicRef: ref}
	page, err := all(s, handlers.ListDraftCheckQuestions, &query, &query.Paging)
	return show(s, page, err, func(page handlers.Page[handlers.CheckQuestion]) {
		rows := [][]any{{"NUMBER", "SUGGESTED", "QUESTION"}}
		for _, q := range page.Items {
			rows = append(rows, []any{q.Number, map[bool]string{true: "yes", false: "no"}[q.Suggested], knowledge.Clip(q.Input, 120)})
		}
		s.table(rows)
	})
}

func (w *walk) checkDraft(in handlers.SessionTopicWith[handlers.DraftCheckPricing]) error {
	quote, err := call(w.session, handlers.EstimateDraftCheck, in)
	if err == nil {
		err = w.consent(quote.Estimate)
	}
	if err == nil {
		agreed := handlers.DraftCheckAgreement{DraftCheckQuote: quote, Confirmed: true}
		w.now, err = call(w.session, handlers.CheckKnowledgeDraft, handlers.SessionTopicWith[handlers.DraftCheckAgreement]{SessionTopicRef: in.SessionTopicRef, Body: agreed})
	}
	if err != nil {
		return err
	}
	check := w.now.DraftChecks[len(w.now.DraftChecks)-1]
	r, err := w.awaitReport(comparisonRef([]string{in.Name, check.Comparison.ID}))
	check.Comparison, r.Gate = r.Comparison, report.Gate{}
	return show(w.session, check, err, func(check handlers.DraftCheck) {
		if _ = report.Text(w.Out, r); check.Unsupported {
			w.say("Unsupported: no document backs the draft, whatever this test says.")
		}
	})
}

func (s *session) sayDrafts(now handlers.Session) {
	for i := 0; now.Understanding != nil && i < len(now.Understanding.Topics); i++ {
		if t := now.Understanding.Topics[i]; t.Draft != nil {
			s.say("Topic %s: %s", t.ID, t.Draft.Summary)
		}
	}
	for _, check := range now.DraftChecks {
		if check.Comparison.Finished {
			s.say("Topic %s, checked by %s: %s", check.Topic, check.Mode, check.Comparison.Summary)
		}
	}
}
