package rulefile

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var seed = maphash.MakeSeed()

// digest stands for what one look at a path found. Content decides, and not the time of change,
// because Kubernetes updates a ConfigMap by swapping a link.
type digest struct {
	sum uint64
	// problem is why the file cannot be read.
	problem string
	missing bool
}

// look passes a file's content to read, and returns the digest of all of it, however much read takes.
func look(path string, limit int, read func(io.Reader)) (digest, error) {
	var hash maphash.Hash
	hash.SetSeed(seed)
	file, err := open(path, limit)
	if err == nil {
		defer file.Close()
		content := io.LimitReader(file, int64(limit))
		read(io.TeeReader(content, &hash))
		_, err = io.Copy(&hash, content)
	}
	if err != nil {
		return digest{problem: err.Error(), missing: errors.Is(err, fs.ErrNotExist)}, err
	}
	return digest{sum: hash.Sum64()}, nil
}

func open(path string, limit int) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name the files in it, as in %s", path, filepath.Join(path, "*.yaml"))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > int64(limit):
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return os.Open(path)
}

// watch follows the content of one file, and parses it into a T.
type watch[T any] struct {
	path  string
	limit int
	parse func(io.Reader) (T, error)
	// seen is from the last look, and taken from the last read.
	seen, taken digest
}

// newWatch starts as if the file had been missing so far.
func newWatch[T any](path string, limit int, parse func(io.Reader) (T, error)) watch[T] {
	return watch[T]{path: path, limit: limit, parse: parse, seen: digest{missing: true}, taken: digest{missing: true}}
}

// read parses the file, and notes that this version has been dealt with.
func (w *watch[T]) read() (parsed T, err error) {
	var parseErr error
	w.taken, err = look(w.path, w.limit, func(content io.Reader) { parsed, parseErr = w.parse(content) })
	w.seen = w.taken
	return parsed, cmp.Or(err, parseErr)
}

// readIfChanged takes a change once two looks in a row agree, so that a file is not read while it is being written.
func (w *watch[T]) readIfChanged() (parsed T, changed bool, err error) {
	before := *w
	w.seen, _ = look(w.path, w.limit, func(io.Reader) {}) // The digest covers the error.
	if w.seen != before.seen || w.seen == w.taken {
		return parsed, false, nil
	}
	parsed, err = w.read()
	if w.taken != before.seen {
		w.taken = before.taken
		return parsed, false, nil
	}
	return parsed, true, err
}

// expand returns the files that patterns name, in order. A pattern with no wildcard names its file even if that is missing.
func expand(patterns []string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		matches := []string{filepath.Clean(pattern)}
		if strings.ContainsAny(pattern, "*?[") {
			found, err := filepath.Glob(pattern)
			if err != nil {
				return nil, fmt.Errorf("rule_files: %q: %w", pattern, err)
			}
			matches = slices.DeleteFunc(found, func(path string) bool { return isPassedOver(path, pattern) })
		}
		for _, path := range matches {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// isPassedOver is true for folders and, as in a shell, for hidden files. Editors and Kubernetes keep their own among those.
func isPassedOver(path, pattern string) bool {
	if strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
		return true
	}
	info, err := os.Stat(path)
	return err != nil || info.IsDir()
}
