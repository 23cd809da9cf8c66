package projections

import (
	"context"
	"database/sql/driver"

	"modernc.org/sqlite"

	"pawl/domain/run"
)

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("without_text", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		stored, _ := args[0].([]byte)
		return run.Strip(stored)
	})
}

// noteText keeps the position of the pack that a row's run or rating came from, for as long as it has text.
func noteText(b *batch, workspace string, record *run.Record, position uint64) {
	switch record.Kind {
	case run.Reported:
		b.exec("UPDATE runs SET run_text = ? WHERE workspace = ? AND id = ?", textAt(record, position), workspace, record.Run)
	case run.Rated:
		b.exec("UPDATE runs SET rating_text = ? WHERE workspace = ? AND id = ?", textAt(record, position), workspace, record.Run)
	}
}

func textAt(record *run.Record, position uint64) any {
	if record.Size == 0 {
		return nil
	}
	return position
}

// projectCut leaves the rows as a rebuild would make them, from a log with no text up to a position.
func projectCut(b *batch, through uint64) {
	b.exec("UPDATE runs SET rating = without_text(rating), rating_text = NULL WHERE rating_text <= ?", through)
	b.exec("UPDATE runs SET run = without_text(run) WHERE run_text <= ?", through)
	b.exec("UPDATE gaps SET record = without_text(record), text_at = NULL WHERE text_at <= ?", through)
	// SQLite gives a page back when its rows are deleted, and not when they shrink.
	b.exec("CREATE TEMP TABLE cut AS SELECT * FROM runs WHERE run_text <= ?", through)
	b.exec("DELETE FROM runs WHERE run_text <= ?", through)
	b.exec("UPDATE cut SET run_text = NULL")
	b.exec("INSERT INTO runs SELECT * FROM cut ORDER BY seq")
	b.exec("DROP TABLE cut")
}

// shrink empties the write-ahead log, which holds the pages as they were. If a
// reader is in the way, they are overwritten in the ordinary course.
func (db *database) shrink(ctx context.Context) {
	_, _ = db.writer.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
}
