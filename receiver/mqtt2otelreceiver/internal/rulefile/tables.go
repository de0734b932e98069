package rulefile

import (
	"context"
	"errors"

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
	watch
	// good is nil if no version of the file has been right. err is the fault of the latest.
	good *table.Table
	err  error
}

// openTable gives the compiler the last good version of a table, and reads one that it has not named before.
func (l *Loader) openTable(ctx context.Context, key tableKey) (*table.Table, error) {
	t := l.tables[key]
	if t == nil {
		t = &tableFile{watch: newWatch(key.path, table.MaxSize)}
		l.tables[key] = t
		content, err := t.read()
		l.parseTable(ctx, key, content, err)
	}
	if t.good == nil && l.program == nil {
		if content, ok := l.lastGood(ctx, key.path); ok {
			t.good, _ = table.Parse(content, key.column) // If that fails too, the file's own fault is the one to tell.
		}
	}
	if t.good == nil {
		return nil, t.err
	}
	return t.good, nil
}

// parseTable takes what a read gave, and reports whether that is a good version.
func (l *Loader) parseTable(ctx context.Context, key tableKey, content string, err error) bool {
	t := l.tables[key]
	var parsed *table.Table
	if err == nil {
		parsed, err = table.Parse(content, key.column)
	}
	if at, hasLine := errors.AsType[*table.LineError](err); hasLine {
		err = &program.Fault{File: key.path, Line: at.Line, Err: at.Err}
	}
	t.err = err
	if err != nil {
		return false
	}
	t.good = parsed
	l.keep(ctx, key.path, content)
	return true
}

// lookAtTables reports whether any table has a new good version.
func (l *Loader) lookAtTables(ctx context.Context) (changed bool) {
	for key, t := range l.tables {
		content, isNew, err := t.readIfChanged()
		if isNew && l.parseTable(ctx, key, content, err) {
			changed = true
			l.settings.Logger.Info("Read a table again", zap.String("file", key.path), zap.Int("rows", t.good.Len()))
		}
	}
	return changed
}

// forgetTables stops watching the tables that neither the running rules nor the waiting ones name.
func (l *Loader) forgetTables(ctx context.Context) {
	for key := range l.tables {
		if !l.running[key] && !l.named[key] {
			delete(l.tables, key)
			l.keep(ctx, key.path, "")
		}
	}
}
