package handlers

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"pawl/domain"
	"pawl/domain/comparison"
	"pawl/domain/errand"
	"pawl/domain/evaluation"
	"pawl/domain/installation"
	"pawl/domain/notice"
	"pawl/domain/playbook"
	"pawl/domain/resource"
	"pawl/domain/session"
	"pawl/domain/suite"
	"pawl/projections"
)

// gathered is an event that a Tx is about to store.
type gathered struct {
	stream domain.Stream
	event  any
}

// announce raises a notice for each gathered event that people should hear of. The two are stored
// together or not at all, so neither a crash, a repeated job nor a replay can lose or double one.
func (tx *Tx) announce() error {
	tx.about, tx.session = "", "" // a notice is no part of a playbook's or a session's history
	for _, d := range tx.gathered {
		if d.stream.Workspace == installation.Workspace { // house playbooks have no inbox, and no page
			continue
		}
		if n := tx.noticeOf(d); n != nil {
			raise := notice.Raise{Notice: *n, Webhooks: tx.webhooks().state().Wanting(tx.Caller.Workspace, n.Kind)}
			if err := tx.notice(tx.newID()).do(raise); err != nil {
				return err
			}
		}
	}
	return tx.err
}

func (tx *Tx) notice(id string) instance[notice.State] {
	return open(tx, notice.Machine, tx.Caller.Workspace, id)
}

// noticeOf words an event, or returns nil. It leaves out why a model call failed: a provider's error may quote the prompt.
func (tx *Tx) noticeOf(d gathered) *notice.Notice {
	switch id := d.stream.ID; e := d.event.(type) {
	case playbook.VersionWentLive:
		return tx.promotionNotice(id, e)
	case playbook.EnvironmentChanged:
		return tx.environmentNotice(id, e)
	case playbook.VersionConfirmed:
		return versionNotice(notice.Confirmed, id, e.Version, "is confirmed", e.Outcome)
	case playbook.VersionFlagged:
		return versionNotice(notice.Flagged, id, e.Version, "is doing badly", e.Outcome)
	case playbook.VersionRolledBack:
		return versionNotice(notice.RolledBack, id, e.Version, fmt.Sprintf("was rolled back, and version %d is live again", e.Restored), e.Outcome)
	case suite.Started:
		return suiteNotice(id, e.Name, e.Comparison, e.Judgement)
	case suite.Judged:
		return suiteNotice(id, e.Name, e.Comparison, e.Judgement)
	case resource.Settled:
		return tx.appliedNotice(id, e)
	case evaluation.Finished:
		return testNotice(id, tx.evaluation(id).state())
	case errand.Finished:
		return writingNotice(tx.errand(id).state())
	case interface{ SessionID() string }:
		return tx.sessionNotice(SessionRef{PlaybookRef{id}, e.SessionID()}, d.event)
	}
	return nil
}

// alsoGathered reports whether the Tx holds an event of some type about a playbook.
func alsoGathered[E any](tx *Tx, name string) bool {
	return slices.ContainsFunc(tx.gathered, func(d gathered) bool {
		_, is := d.event.(E)
		return is && d.stream.ID == name
	})
}

// consolePath joins the parts of a page's address.
func consolePath(parts ...any) string {
	var path strings.Builder
	for _, part := range parts {
		path.WriteString("/" + url.PathEscape(fmt.Sprint(part)))
	}
	return path.String()
}

func playbookNotice(kind notice.Kind, name, title, text string, page ...any) *notice.Notice {
	return &notice.Notice{Kind: kind, Title: name + ": " + title, Text: text, Playbooks: []string{name}, Link: consolePath("playbooks", name) + consolePath(page...)}
}

func versionNotice(kind notice.Kind, name string, version int, what, text string) *notice.Notice {
	n := playbookNotice(kind, name, fmt.Sprintf("version %d %s", version, what), text, "versions", version)
	n.Version = version
	return n
}

// promotionNotice leaves out a version that goes live by being published, or restored.
func (tx *Tx) promotionNotice(name string, e playbook.VersionWentLive) *notice.Notice {
	if alsoGathered[playbook.VersionPublished](tx, name) || alsoGathered[playbook.VersionRolledBack](tx, name) {
		return nil
	}
	if alsoGathered[playbook.CandidatePromoted](tx, name) {
		e.Outcome = tx.playbook(name).state().Versions[e.Version-1].Test.Sentence()
	}
	return versionNotice(notice.Promoted, name, e.Version, "was promoted, and is live", e.Outcome)
}

// environmentNotice tells of an environment that moved by itself, and not along with a publish or with production.
func (tx *Tx) environmentNotice(name string, e playbook.EnvironmentChanged) *notice.Notice {
	if alsoGathered[playbook.VersionPublished](tx, name) || alsoGathered[playbook.VersionWentLive](tx, name) {
		return nil
	}
	switch was := tx.playbook(name).at(projections.Moment{}).State.(*playbook.State).Environments[e.Name].Version; {
	case was == 0 || was == e.Version:
		return nil
	case e.Back:
		return versionNotice(notice.RolledBack, name, was, "was rolled back in "+e.Name, fmt.Sprintf("It serves version %d again.", e.Version))
	default:
		return versionNotice(notice.Promoted, name, e.Version, "was promoted to "+e.Name, fmt.Sprintf("It replaces version %d there.", was))
	}
}

func suiteNotice(name, suiteName, comparisonID string, j suite.Judgement) *notice.Notice {
	title, page := "the suite "+suiteName, []any{"comparisons", comparisonID}
	switch {
	case j.Status == suite.Running:
		return nil
	case comparisonID == "":
		return playbookNotice(notice.SuiteFailed, name, title+" did not run", j.Reason)
	case j.Status == suite.Passed:
		return playbookNotice(notice.SuitePassed, name, title+" passed", j.Reason, page...)
	case j.Status == suite.Failed:
		return playbookNotice(notice.SuiteFailed, name, title+" failed", j.Reason, page...)
	}
	return playbookNotice(notice.SuiteFailed, name, title+" gave no verdict", "Its comparison says why.", page...)
}

// appliedNotice names no playbook in its words, since each reader may know of different ones.
func (tx *Tx) appliedNotice(id string, e resource.Settled) *notice.Notice {
	if !e.Applied {
		return nil
	}
	text := tx.resource(id).state().Latest()
	noun, section := "skill", "skills"
	if text.Kind == resource.ContextFile {
		noun, section = "context file", "context-files"
	}
	return &notice.Notice{
		Kind: notice.TextApplied, Playbooks: e.Playbooks, Version: text.Version, Link: consolePath(section, text.Name),
		Title: fmt.Sprintf("The %s %s was changed", noun, text.Name),
		Text:  fmt.Sprintf("%s applied the assistant's proposal as version %d. Playbooks that bind it serve it from their next run.", tx.env.Actor.Name, text.Version),
	}
}

// testNotice tells a person of their own test. A suite, a session or a promotion speaks for the rest.
func testNotice(id string, e *evaluation.State) *notice.Notice {
	plan := e.Plan
	if e.By.Credential == "" || plan.Suite != "" || plan.Session != "" || !plan.Ordinary() && e.Result != nil && e.Result.Verdict == comparison.Better {
		return nil
	}
	page := []any{"comparisons", id}
	if plan.Checks() {
		page = nil
	} else if !plan.Ordinary() {
		page = []any{"versions", plan.Versions[1]}
	}
	n := playbookNotice(notice.TestFinished, plan.Playbook, "a test finished", domain.Count(e.Graded(), "answer")+" graded.", page...)
	switch {
	case e.Stopped != "" || !e.Answered():
		n = playbookNotice(notice.TestFailed, plan.Playbook, "a test could not finish", "It was stopped, or got no answers. Its page says why.", page...)
	case e.Result != nil:
		n.Text = e.Result.Sentence()
	case e.Steadiness != nil:
		n.Text = fmt.Sprintf("Of %s asked twice, %d passed once and failed once.", domain.Count(e.Steadiness.Asked, "case"), e.Steadiness.Varied)
	}
	n.To = e.By.Name
	return n
}

func writingNotice(s *errand.State) *notice.Notice {
	if s.Kind != errand.Cases {
		return nil
	}
	n := playbookNotice(notice.QuestionsFailed, s.Playbook, "no questions were written for "+s.Dataset, "The model failed, or wrote nothing that could be kept.")
	if s.Result.Trouble == "" {
		n = playbookNotice(notice.QuestionsWritten, s.Playbook, fmt.Sprintf("%s written for %s", domain.Count(s.Result.Recorded, "question"), s.Dataset), "They are tagged model-written.")
		n.Link = consolePath("datasets", s.Dataset)
	}
	n.To, n.Dataset = s.By.Actor.Name, s.Dataset
	return n
}

// sessionNotice tells whoever took a session's last step of its stops, its end, and the checks beside it.
func (tx *Tx) sessionNotice(ref SessionRef, event any) (n *notice.Notice) {
	s, err := tx.sitting(ref)
	if tx.err = cmp.Or(tx.err, err); err != nil {
		return nil
	}
	word := func(kind notice.Kind, title, text string) *notice.Notice {
		n := playbookNotice(kind, s.name, title, text, "improve", s.ID)
		n.To, n.Session, n.Version = s.Driver.Name, s.ID, s.Version
		return n
	}
	latest := s.Timeline[len(s.Timeline)-1].What
	switch e := event.(type) {
	case session.Ended:
		return word(notice.SessionEnded, "the session has ended", latest)
	case session.ChecksFinished:
		return word(notice.SessionChecked, map[bool]string{true: "the check of each change has finished", false: "the knowledge check has finished"}[e.Purpose == session.Attribution], "")
	case session.StepFailed:
		n = word(notice.SessionStopped, "the session's step failed", "The session says why, and the step can be retried.")
	case session.Understood, session.ChangesWritten, session.Measured:
		titles := map[session.Status]string{session.Waiting: "the session waits for its next step", session.Ready: "the session has changes to accept", session.Stopped: "the session has stopped"}
		if n = word(notice.SessionStopped, titles[s.Status], latest); s.Detail != "" {
			n.Text += " It stopped because " + s.Detail + "."
		}
	}
	if n == nil || s.Finished() || s.Working() { // it has already moved on
		return nil
	}
	summary := s.summarise()
	n.NextStepBlocked, n.TryAgainBlocked = (*notice.Obstacle)(summary.NextStepBlocked), (*notice.Obstacle)(summary.TryAgainBlocked)
	if n.NextStepBlocked != nil && s.Status != session.Stopped {
		n.Text += " It cannot go on: " + n.NextStepBlocked.Message + "."
	} else if n.TryAgainBlocked != nil {
		n.Text += " It cannot try again: " + n.TryAgainBlocked.Message + "."
	}
	return n
}
