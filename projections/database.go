package projections

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver
)

// database is one SQLite file of read models: one writer, and readers that it never blocks.
type database struct {
	writer  *sql.DB
	readers *sql.DB
	view    *sql.Tx // set in the copy that consistent makes
}

// layout is kept in the file, and must be set in this order while it is empty.
// A typical run is just over half of the usual page, which would waste the rest.
const layout = "PRAGMA page_size = 16384; PRAGMA auto_vacuum = full; PRAGMA journal_mode = wal;"

// openDatabase opens a file, and starts it afresh if it was built to another
// schema. Read models are never migrated: the log can always fill them again.
func openDatabase(ctx context.Context, path, schema string) (*database, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	want := int32(crc32.ChecksumIEEE([]byte(layout+schema))>>1 | 1)
	db, err := connect(path)
	if err != nil {
		return nil, err
	}
	var have int32
	if err = db.writer.QueryRowContext(ctx, "PRAGMA user_version").Scan(&have); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s, which can be deleted and will be rebuilt: %w", path, err), db.close())
	}
	if have == want {
		return db, nil
	}
	if have != 0 {
		if err := errors.Join(db.close(), remove(path+"-wal"), remove(path+"-shm"), remove(path)); err != nil {
			return nil, err
		}
		return openDatabase(ctx, path, schema)
	}
	if _, err = db.writer.ExecContext(ctx, fmt.Sprintf("%s BEGIN; %s; PRAGMA user_version = %d; COMMIT", layout, schema, want)); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func connect(path string) (*database, error) {
	file := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(10000)"
	// A power cut may lose the last transactions, position included, which the log makes good.
	writer, err := sql.Open("sqlite", file+"&_pragma=secure_delete(fast)&_pragma=synchronous(normal)&_pragma=cache_size(-65536)&_pragma=wal_autocheckpoint(4000)&_pragma=journal_size_limit(134217728)")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	readers, err := sql.Open("sqlite", file+"&_pragma=query_only(true)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers.SetMaxIdleConns(8)
	return &database{writer: writer, readers: readers}, nil
}

func (db *database) close() error { return errors.Join(db.readers.Close(), db.writer.Close()) }

// consistent has several queries see the same moment.
func (db *database) consistent(ctx context.Context, read func(view *database) error) error {
	tx, err := db.readers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has written nothing
	return read(&database{view: tx})
}

// each calls a function for every row of a query. The function returns errEnough to stop early.
func (db *database) each(ctx context.Context, query string, args []any, visit func(scan func(...any) error) error) error {
	read := db.readers.QueryContext
	if db.view != nil {
		read = db.view.QueryContext
	}
	rows, err := read(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.Scan); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

var errEnough = errors.New("enough rows")

// collect returns one value for every row of a query. fields says where the columns go.
func collect[T any](ctx context.Context, db *database, fields func(*T) []any, query string, args ...any) ([]T, error) {
	values := []T{}
	err := db.each(ctx, query, args, func(scan func(...any) error) error {
		var value T
		err := scan(fields(&value)...)
		values = append(values, value)
		return err
	})
	return values, err
}

func only[T any](value *T) []any { return []any{value} }

// batch is one transaction of a projector. After a statement fails the rest do
// nothing, and the runner finds the error.
type batch struct {
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	err        error
}

func (b *batch) prepared(query string) *sql.Stmt {
	statement := b.statements[query]
	if statement == nil && b.err == nil {
		statement, b.err = b.tx.Prepare(query) //nolint:noctx // it ends with the transaction
		b.statements[query] = statement
	}
	return statement
}

// exec runs a statement, and reports whether it changed a row.
func (b *batch) exec(query string, args ...any) bool {
	statement := b.prepared(query) //nolint:sqlclosecheck // it ends with the transaction
	if b.err != nil {
		return false
	}
	result, err := statement.Exec(args...) //nolint:noctx // a context costs a goroutine for each row
	if b.err = err; err != nil {
		return false
	}
	changed, _ := result.RowsAffected()
	return changed > 0
}

// find reads at most one row, and reports whether there was one.
func (b *batch) find(query string, args []any, into ...any) bool {
	statement := b.prepared(query) //nolint:sqlclosecheck // it ends with the transaction
	if b.err != nil {
		return false
	}
	err := statement.QueryRow(args...).Scan(into...) //nolint:noctx // as in exec
	if !errors.Is(err, sql.ErrNoRows) {
		b.err = err
	}
	return err == nil
}
