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

// lastGood returns the version of a file that last ran, if the storage has one.
func (l *Loader) lastGood(ctx context.Context, path string) (content string, ok bool) {
	if l.settings.Storage == nil {
		return "", false
	}
	stored, err := l.settings.Storage.Get(ctx, BackupPrefix+path)
	if err == nil && stored != nil {
		content, err = decompress(stored)
	}
	if err != nil {
		l.settings.Logger.Warn("Cannot read a file's last good version from the storage", zap.String("file", path), zap.Error(err))
	}
	return content, err == nil && content != ""
}

// keep stores a file's last good version. An empty content removes it.
func (l *Loader) keep(ctx context.Context, path, content string) {
	var err error
	switch {
	case l.settings.Storage == nil:
	case content == "":
		err = l.settings.Storage.Delete(ctx, BackupPrefix+path)
	default:
		err = l.settings.Storage.Set(ctx, BackupPrefix+path, compress(content))
	}
	if err != nil {
		l.settings.Logger.Warn("Cannot store a file's last good version", zap.String("file", path), zap.Error(err))
	}
}

// compress keeps a large table small in the storage, which maps its whole file into memory. gzip also notices damage.
func compress(content string) []byte {
	var packed bytes.Buffer
	// None of these can fail, with a valid level and a buffer in memory.
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	// Going through a LimitReader copies the content piece by piece, and not all at once.
	_, _ = io.Copy(w, io.LimitReader(strings.NewReader(content), int64(len(content))))
	_ = w.Close()
	return packed.Bytes()
}

func decompress(packed []byte) (string, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	var content strings.Builder
	_, err = io.Copy(&content, r)
	return content.String(), err
}
