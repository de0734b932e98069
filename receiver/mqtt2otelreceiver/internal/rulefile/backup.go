package rulefile

import (
	"context"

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

// lastGood returns the version of a file that last ran, if the storage has one.
func (l *Loader) lastGood(ctx context.Context, path string) (content string, ok bool) {
	if l.settings.Storage == nil {
		return "", false
	}
	stored, err := l.settings.Storage.Get(ctx, BackupPrefix+path)
	if err != nil {
		l.settings.Logger.Warn("Cannot read a file's last good version from the storage", zap.String("file", path), zap.Error(err))
	}
	return string(stored), len(stored) > 0
}

// keep stores a file's last good version. An empty content removes it.
func (l *Loader) keep(ctx context.Context, path, content string) {
	var err error
	switch {
	case l.settings.Storage == nil:
	case content == "":
		err = l.settings.Storage.Delete(ctx, BackupPrefix+path)
	default:
		err = l.settings.Storage.Set(ctx, BackupPrefix+path, []byte(content))
	}
	if err != nil {
		l.settings.Logger.Warn("Cannot store a file's last good version", zap.String("file", path), zap.Error(err))
	}
}
