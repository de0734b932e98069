package rulefile

import (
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

// look copies a file's content to dest, and returns its digest.
func look(path string, limit int, dest io.Writer) (digest, error) {
	var hash maphash.Hash
	hash.SetSeed(seed)
	err := copyFile(path, limit, io.MultiWriter(&hash, dest))
	if err != nil {
		return digest{problem: err.Error(), missing: errors.Is(err, fs.ErrNotExist)}, err
	}
	return digest{sum: hash.Sum64()}, nil
}

func copyFile(path string, limit int, dest io.Writer) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name the files in it, as in %s", path, filepath.Join(path, "*.yaml"))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case info.Size() > int64(limit):
		return fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(dest, io.LimitReader(file, int64(limit)))
	return err
}

// watch follows the content of one file.
type watch struct {
	path  string
	limit int
	// seen is from the last look, and taken from the last read.
	seen, taken digest
}

// newWatch starts as if the file had been missing so far.
func newWatch(path string, limit int) watch {
	return watch{path: path, limit: limit, seen: digest{missing: true}, taken: digest{missing: true}}
}

// read returns the file's content, as the version that has been dealt with.
func (w *watch) read() (string, error) {
	var content strings.Builder
	if info, err := os.Stat(w.path); err == nil {
		content.Grow(int(min(info.Size(), int64(w.limit))))
	}
	var err error
	w.taken, err = look(w.path, w.limit, &content)
	w.seen = w.taken
	return content.String(), err
}

// readIfChanged takes a change once two looks in a row agree, so that a file is not read while it is being written.
func (w *watch) readIfChanged() (content string, changed bool, err error) {
	before := *w
	w.seen, _ = look(w.path, w.limit, io.Discard) // The digest covers the error.
	if w.seen != before.seen || w.seen == w.taken {
		return "", false, nil
	}
	content, err = w.read()
	if w.taken != before.seen {
		w.taken = before.taken
		return "", false, nil
	}
	return content, true, err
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
