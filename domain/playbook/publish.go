package playbook

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/domain"
	"pawl/domain/stats"
)

// Draft is the one editable copy. Until it is edited it follows the newest
// published or live version.
type Draft struct {
	Content  Content `json:"content"`
	Revision int     `json:"revision" doc:"Name it in the next edit"`
	Edited   bool    `json:"edited" doc:"Whether it holds changes that are not published"`
	Base     int     `json:"base,omitempty" doc:"The version that it started from"`
}

func (d *Draft) follow(v *Version) {
	if !d.Edited && d.Base != v.Number {
		*d = Draft{Content: v.Content, Revision: d.Revision + 1, Base: v.Number}
	}
}

func (d *Draft) current(revision int) error {
	if revision == 0 && d.Revision != 0 {
		return domain.Conflict.Errorf("stale_draft", "there is already a playbook of that name, whose draft is at revision %d", d.Revision).OnField("revision")
	} else if revision != d.Revision {
		return domain.Conflict.Errorf("stale_draft", "the draft is at revision %d, not %d: read it again and repeat the edit", d.Revision, revision).OnField("revision")
	}
	return nil
}

// EditDraft replaces the draft. Revision 0 creates the playbook.
type EditDraft struct {
	Revision int     `json:"revision" doc:"The revision that was read; 0 for a new playbook"`
	Content  Content `json:"content"`
}

// Decide implements domain.Command.
func (c EditDraft) Decide(s *State, _ domain.Env) ([]event, error) {
	if err := cmp.Or(s.Draft.current(c.Revision), c.Content.Validate()); err != nil || c.Content.Equal(s.Draft.Content) {
		return nil, err
	}
	restored := s.Draft.Base != 0 && s.Draft.Base == s.Published() && c.Content.Equal(s.version(s.Draft.Base).Content)
	return []event{DraftEdited{Revision: c.Revision + 1, Content: c.Content, Restored: restored}}, nil
}

// DraftEdited records the draft's new content.
type DraftEdited struct {
	Revision int     `json:"revision"`
	Content  Content `json:"content"`
	Restored bool    `json:"restored,omitempty" doc:"It is the latest published version again"`
}

// Apply implements domain.Event.
func (e DraftEdited) Apply(s *State, _ domain.Env) {
	s.Draft = Draft{Content: e.Content, Revision: e.Revision, Edited: !e.Restored, Base: s.Draft.Base}
}

// Publish copies an edited draft into the next version.
type Publish struct {
	Origin    Origin // FromSession, or by default FromDraft
	Revision  int    // 0 for whatever the draft holds
	Rationale string
	WinRate   stats.Record
}

// Decide implements domain.Command.
func (c Publish) Decide(s *State, env domain.Env) ([]event, error) {
	err := cmp.Or(s.Draft.current(cmp.Or(c.Revision, s.Draft.Revision)), domain.CheckNote("rationale", c.Rationale))
	if err != nil || !s.Draft.Edited {
		return nil, err
	}
	text := Text{Origin: cmp.Or(c.Origin, FromDraft), Parent: s.Draft.Base, Content: s.Draft.Content, Rationale: cmp.Or(c.Rationale, "The draft was published.")}
	return s.publish(text, "published from the draft", c.WinRate, env), nil
}

// Push publishes a file's content, unless it is what was last pushed or what
// is live, so that a deploy script never undoes what was learned.
type Push struct {
	Header    string // the file's front matter, as typed
	Content   Content
	Rationale string
	WinRate   stats.Record
}

// Decide implements domain.Command.
func (c Push) Decide(s *State, env domain.Env) ([]event, error) {
	if err := cmp.Or(c.Content.Validate(), domain.CheckNote("rationale", c.Rationale)); err != nil {
		return nil, err
	}
	known := []int{s.Live(), s.LastPush.Version}
	if i := slices.IndexFunc(known, func(n int) bool { return n != 0 && s.version(n).Content.Equal(c.Content) }); i >= 0 {
		if pushed := (FilePushed{Version: known[i], Header: c.Header}); pushed != s.LastPush {
			return []event{pushed}, nil
		}
		return nil, nil
	}
	text := Text{Origin: FromFile, Parent: s.Live(), Content: c.Content, Rationale: cmp.Or(c.Rationale, "A file was pushed.")}
	events := s.publish(text, "pushed from a file", c.WinRate, env)
	return append(events, FilePushed{Version: len(s.Versions) + 1, Header: c.Header}), nil
}

// FilePushed records which version the last pushed file holds.
type FilePushed struct {
	Version int    `json:"version"`
	Header  string `json:"header,omitempty" doc:"The front matter as typed, so that the file comes back unchanged"`
}

// Apply implements domain.Event.
func (e FilePushed) Apply(s *State, _ domain.Env) { s.LastPush = e }

// publish returns the events that make the next version and move the following environments to it.
func (s *State) publish(text Text, how string, winRate stats.Record, env domain.Env) []event {
	text.Number = len(s.Versions) + 1
	events := []event{VersionPublished{text}}
	goesLive := s.Live() == 0 || s.Environments[Production].Following && len(s.Environments[Production].Guards) == 0
	for i := range s.Versions {
		// Going live deals with the candidate under test.
		if v := &s.Versions[i]; v.Status == Candidate && (v.Number != s.Testing || !goesLive) {
			events = append(events, VersionRetired{Version: v.Number, Outcome: fmt.Sprintf("Replaced before it went live by version %d, %s.", text.Number, how)})
		}
	}
	if goesLive {
		live := VersionWentLive{Version: text.Number, Outcome: fmt.Sprintf("Live: %s by %s.", how, env.Actor.Name), Watch: s.watch(text.Number, s.line(winRate), false, env.Now)}
		events = append(events, s.replace(live, how)...)
	}
	if s.Live() == 0 {
		return append(events, EnvironmentChanged{Name: Production, Version: text.Number, Following: true})
	}
	return append(events, s.moveAll(text.Number, "Published.", func(_ string, e Environment) bool { return e.Following })...)
}

// VersionPublished records a version that a person wrote.
type VersionPublished struct {
	Text
}

// Apply implements domain.Event.
func (e VersionPublished) Apply(s *State, env domain.Env) {
	v := s.add(e.Text, "Published. Production is pinned, so it waits to be promoted.", env)
	if e.Origin == FromDraft || e.Origin == FromSession {
		s.Draft.Edited = false
	}
	s.Draft.follow(v)
}
