package rulefile

import (
	"context"
	"errors"
	"io"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/table"
)

// tableKey tells tables apart. One file may serve as two, by different columns.
type tableKey struct {
	path, column string
}

// tableFile is a table that some version of the rules names.
type tableFile struct {
	watch[tableVersion]
	// good is nil if no version of the file has been right. err is the fault of the latest.
	good *table.Table
	err  error
}

// tableVersion is what is kept of a table's content, which may be too large to be held as it is.
type tableVersion struct {
	rows   *table.Table
	backup []byte
}

// openTable gives the compiler the last good version of a table, and reads one that it has not named before.
func (l *Loader) openTable(ctx context.Context, key tableKey) (*table.Table, error) {
	t := l.tables[key]
	if t == nil {
		parse := func(content io.Reader) (tableVersion, error) { return l.parseTable(key, content) }
		t = &tableFile{watch: newWatch(key.path, table.MaxSize, parse)}
		l.tables[key] = t
		latest, err := t.read()
		l.takeTable(ctx, t, latest, err)
	}
	if t.good == nil && l.program == nil {
		t.good, _ = table.Parse(l.lastGood(ctx, key.path), key.column) // If that fails too, the file's own fault is the one to tell.
	}
	if t.good == nil {
		return nil, t.err
	}
	return t.good, nil
}

func (l *Loader) parseTable(key tableKey, content io.Reader) (tableVersion, error) {
	backup := l.newBackup()
	rows, err := table.Parse(io.TeeReader(content, backup), key.column)
	if at, hasLine := errors.AsType[*table.LineError](err); hasLine {
		err = &program.Fault{File: key.path, Line: at.Line, Err: at.Err}
	}
	return tableVersion{rows: rows, backup: backup.finish()}, err
}

// takeTable takes what a read of the file gave.
func (l *Loader) takeTable(ctx context.Context, t *tableFile, latest tableVersion, err error) {
	t.err = err
	if err == nil {
		t.good = latest.rows
		l.keep(ctx, t.path, latest.backup)
	}
}

// lookAtTables reports whether any table has a new good version.
func (l *Loader) lookAtTables(ctx context.Context) (changed bool) {
	for _, t := range l.tables {
		latest, isNew, err := t.readIfChanged()
		if !isNew {
			continue
		}
		l.takeTable(ctx, t, latest, err)
		if err == nil {
			changed = true
			l.settings.Logger.Info("Read a table again", zap.String("file", t.path), zap.Int("rows", t.good.Len()))
		}
	}
	return changed
}

// forgetTables stops watching the tables that neither the running rules nor the waiting ones name.
func (l *Loader) forgetTables(ctx context.Context) {
	for key := range l.tables {
		if !l.running[key] && !l.named[key] {
			delete(l.tables, key)
			l.keep(ctx, key.path, nil)
		}
	}
}
