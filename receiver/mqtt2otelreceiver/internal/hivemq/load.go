package hivemq

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxDepth bounds the nesting of folders, and of elements in a file.
	maxDepth    = 64
	maxFileSize = 4 << 20
	maxPaths    = 100_000
	maxEntries  = 50_000
	maxWarnings = 100
)

// Warning names a file or folder that was not used, and why.
type Warning struct {
	Path, Cause string
}

// LoadConfigs reads the XML files in a folder and below it, or a single file.
// Only a root that does not exist is an error; all else that cannot be used is a warning.
func LoadConfigs(root string) (*Configs, []Warning, error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the extension configs: %w", err)
	}
	l := loader{configs: newConfigs(), seen: map[string]bool{}}
	if info.IsDir() {
		l.visit(root, 0)
	} else {
		l.warn(root, l.readFile(root, info))
	}
	note := func(format string, args ...any) {
		l.warnings = append(l.warnings, Warning{Path: root, Cause: fmt.Sprintf(format, args...)})
	}
	if l.unlisted > 0 {
		note("%d more files or folders were skipped", l.unlisted)
	}
	if l.full() {
		note("the search ended at its limit of %d paths or %d entries; name a narrower folder", maxPaths, maxEntries)
	}
	if l.entries == 0 {
		note("no Pub/Sub, Kinesis, Kafka or Bridge entries were found")
	}
	return l.configs, l.warnings, nil
}

type loader struct {
	configs *Configs
	// seen holds real paths, so that links neither loop nor give an entry twice.
	seen                     map[string]bool
	warnings                 []Warning
	paths, entries, unlisted int
}

func (l *loader) full() bool {
	return l.paths >= maxPaths || l.entries >= maxEntries
}

func (l *loader) visit(path string, depth int) {
	l.paths++
	isXML := strings.EqualFold(filepath.Ext(path), ".xml")
	info, err := os.Stat(path)
	switch {
	case err != nil:
		l.warn(path, err)
	case !info.IsDir() && !isXML, !l.isNew(path):
	case !info.IsDir():
		l.warn(path, l.readFile(path, info))
	case depth > maxDepth:
		l.warn(path, fmt.Errorf("more than %d folders deep", maxDepth))
	default:
		l.warn(path, l.readFolder(path, depth))
	}
}

func (l *loader) isNew(path string) bool {
	target, err := filepath.Abs(path)
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	l.warn(path, err)
	isNew := err == nil && !l.seen[target]
	l.seen[target] = true
	return isNew
}

func (l *loader) readFolder(path string, depth int) error {
	children, err := os.ReadDir(path)
	for _, child := range children {
		// Kubernetes keeps a volume's files in "..data" and links to them under their proper names.
		if !l.full() && !strings.HasPrefix(child.Name(), "..") {
			l.visit(filepath.Join(path, child.Name()), depth+1)
		}
	}
	return err
}

func (l *loader) readFile(path string, info fs.FileInfo) error {
	switch {
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case info.Size() > maxFileSize:
		return fmt.Errorf("larger than %d MiB", maxFileSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	entries, err := parseConfig(path, content)
	for _, entry := range entries[:min(len(entries), maxEntries-l.entries)] {
		l.configs.add(entry)
		l.entries++
	}
	return err
}

func (l *loader) warn(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err == nil:
	case len(l.warnings) == maxWarnings:
		l.unlisted++
	default:
		l.warnings = append(l.warnings, Warning{Path: path, Cause: "skipped: " + err.Error()})
	}
}

// withoutBOM gives UTF-8 for text that starts with a byte order mark, as Windows tools save it.
func withoutBOM(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(transform.Nop))
}
