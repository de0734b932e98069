package rulefile

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"strings"

	"go.uber.org/zap"
)

// BackupPrefix starts the storage key of each file's last good version. The path follows it.
const BackupPrefix = "files/"

// Storage is the part of a storage extension's client in use here.
type Storage interface {
	Get(ctx context.Context, key string) ([]byte, error)
	Set(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
}

// lastGood returns the version of a file that last ran. It is empty if the storage has none.
func (l *Loader) lastGood(ctx context.Context, path string) io.Reader {
	none := strings.NewReader("")
	if l.settings.Storage == nil {
		return none
	}
	stored, err := l.settings.Storage.Get(ctx, BackupPrefix+path)
	if err == nil && stored == nil {
		return none
	}
	var content io.Reader
	if err == nil {
		content, err = gzip.NewReader(bytes.NewReader(stored))
	}
	if err != nil {
		l.settings.Logger.Warn("Cannot read a file's last good version from the storage", zap.String("file", path), zap.Error(err))
		return none
	}
	return content
}

// keep stores a backup as a file's last good version. nil removes it.
func (l *Loader) keep(ctx context.Context, path string, backup []byte) {
	var err error
	switch {
	case l.settings.Storage == nil:
	case backup == nil:
		err = l.settings.Storage.Delete(ctx, BackupPrefix+path)
	default:
		err = l.settings.Storage.Set(ctx, BackupPrefix+path, backup)
	}
	if err != nil {
		l.settings.Logger.Warn("Cannot store a file's last good version", zap.String("file", path), zap.Error(err))
	}
}

// backupWriter compresses a file, since the storage maps all that it holds into memory. gzip also notices damage.
type backupWriter struct {
	// gzip is nil if there is no storage.
	gzip   *gzip.Writer
	packed bytes.Buffer
}

func (l *Loader) newBackup() *backupWriter {
	w := &backupWriter{}
	if l.settings.Storage != nil {
		w.gzip, _ = gzip.NewWriterLevel(&w.packed, gzip.BestSpeed) // The level is valid.
	}
	return w
}

func (w *backupWriter) Write(p []byte) (int, error) {
	if w.gzip == nil {
		return len(p), nil
	}
	return w.gzip.Write(p)
}

func (w *backupWriter) finish() []byte {
	if w.gzip != nil {
		_ = w.gzip.Close() // Writing to memory does not fail.
	}
	return w.packed.Bytes()
}

// backupOf is nil for no content.
func (l *Loader) backupOf(content string) []byte {
	if content == "" {
		return nil
	}
	w := l.newBackup()
	_, _ = io.WriteString(w, content) // Writing to memory does not fail.
	return w.finish()
}
