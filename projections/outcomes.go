package projections

import (
	"context"
	"time"

	"pawl/domain/run"
	"pawl/domain/stats"
)

// outcomes is a journal of changes to win rates, so a rating that is changed or
// removed is just another row. hours sums it, to keep a win rate cheap.
const outcomesSchema = `
CREATE TABLE outcomes (
	seq INTEGER PRIMARY KEY, workspace TEXT NOT NULL, playbook TEXT NOT NULL, version INTEGER NOT NULL, engine TEXT NOT NULL,
	at INTEGER NOT NULL, wins INTEGER NOT NULL, total INTEGER NOT NULL, votes INTEGER NOT NULL);
CREATE INDEX outcomes_by_time ON outcomes (workspace, playbook, at);
CREATE INDEX outcomes_voting ON outcomes (workspace, playbook, version) WHERE votes;
CREATE TABLE hours (
	workspace TEXT, playbook TEXT, hour INTEGER, version INTEGER, engine TEXT, wins INTEGER NOT NULL, total INTEGER NOT NULL,
	PRIMARY KEY (workspace, playbook, hour, version, engine)) WITHOUT ROWID;
CREATE TRIGGER sum_hours AFTER INSERT ON outcomes BEGIN
	INSERT INTO hours VALUES (new.workspace, new.playbook, new.at / 3600000, new.version, new.engine, new.wins, new.total)
	ON CONFLICT DO UPDATE SET wins = wins + excluded.wins, total = total + excluded.total;
END;
CREATE TABLE voters (workspace TEXT, playbook TEXT, version INTEGER, voter TEXT, run TEXT NOT NULL, PRIMARY KEY (workspace, playbook, version, voter)) WITHOUT ROWID;
`

// projectOutcome journals what a record changed, and reports whether that was a vote.
func projectOutcome(b *batch, workspace string, before, after run.Story) bool {
	was, now := before.Tally(), after.Tally()
	if was == now {
		return false
	}
	r := after.Run
	votes := claimVote(b, workspace, r)
	b.exec("INSERT INTO outcomes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", workspace, r.Playbook, r.Version, r.Engine, r.At, now.Wins-was.Wins, now.Total-was.Total, votes)
	return votes
}

// claimVote reports whether a run speaks for its voters. The first of theirs to have an outcome does, for good.
func claimVote(b *batch, workspace string, r *run.Record) bool {
	voters := r.Voters()
	for _, voter := range voters {
		var holder string
		if b.find("SELECT run FROM voters WHERE workspace = ? AND playbook = ? AND version = ? AND voter = ?", []any{workspace, r.Playbook, r.Version, voter}, &holder) {
			return holder == r.Run
		}
	}
	for _, voter := range voters {
		b.exec("INSERT INTO voters VALUES (?, ?, ?, ?, ?)", workspace, r.Playbook, r.Version, voter, r.Run)
	}
	return true
}

// Slice is the outcomes of one version on one engine.
type Slice struct {
	Version int
	Engine  string
	stats.Record
}

// Outcomes sums the outcomes of a playbook's runs since a time.
func (r *Runs) Outcomes(ctx context.Context, book Book, since time.Time) ([]Slice, error) {
	return collect(ctx, r.db, func(s *Slice) []any { return []any{&s.Version, &s.Engine, &s.Wins, &s.Total} }, `
		SELECT version, engine, sum(wins), sum(total) FROM (
			SELECT version, engine, wins, total FROM hours WHERE workspace = ?1 AND playbook = ?2 AND hour > ?3 / 3600000
			UNION ALL
			SELECT version, engine, wins, total FROM outcomes WHERE workspace = ?1 AND playbook = ?2 AND at >= ?3 AND at < (?3 / 3600000 + 1) * 3600000)
		GROUP BY version, engine HAVING sum(total) > 0`, book.Workspace, book.Name, since.UnixMilli())
}

// Daily sums the outcomes of a playbook's runs since a midnight, by the Unix time at which each day began.
func (r *Runs) Daily(ctx context.Context, book Book, since time.Time) (map[int64]stats.Record, error) {
	const query = "SELECT hour / 24 * 86400, sum(wins), sum(total) FROM hours WHERE workspace = ? AND playbook = ? AND hour >= ? GROUP BY 1"
	days := map[int64]stats.Record{}
	return days, r.db.each(ctx, query, []any{book.Workspace, book.Name, since.Unix() / 3600}, func(scan func(...any) error) error {
		var day int64
		var record stats.Record
		err := scan(&day, &record.Wins, &record.Total)
		days[day] = record
		return err
	})
}

// Count is a version's votes, as far as they have been read.
type Count struct {
	stats.Record
	cursor int64
}

// CountVotes adds a version's newer votes to a count, in the order they came, until enough says to stop.
func (r *Runs) CountVotes(ctx context.Context, book Book, version int, since time.Time, count Count, enough func(stats.Record) bool) (Count, error) {
	const query = `SELECT seq, wins, total FROM outcomes INDEXED BY outcomes_voting
		WHERE workspace = ? AND playbook = ? AND version = ? AND votes AND seq > ? AND at >= ? ORDER BY seq`
	err := r.db.each(ctx, query, []any{book.Workspace, book.Name, version, count.cursor, since.UnixMilli()}, func(scan func(...any) error) error {
		if enough(count.Record) {
			return errEnough
		}
		var wins, total int
		err := scan(&count.cursor, &wins, &total)
		count.Wins, count.Total = count.Wins+wins, count.Total+total
		return err
	})
	return count, err
}
