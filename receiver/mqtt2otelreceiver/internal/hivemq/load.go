package hivemq

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

const (
	// maxDepth bounds the nesting of folders, and of elements in a file.
	maxDepth     = 64
	maxFileSize  = 4 << 20
	maxTotalSize = 32 << 20
	maxPaths     = 100_000
	// maxLinks is lower than maxPaths, since following a link takes a system call for each folder on its way.
	maxLinks    = 2000
	maxWarnings = 100
)

// Warning names a file or folder that was not used, or not all of it, and why.
type Warning struct {
	Path, Cause string
}

// LoadConfigs reads the XML files in a folder and below it, or a single file.
// Only a root that does not exist is an error; all else that cannot be used is a warning.
func LoadConfigs(root string) (*Configs, []Warning, error) {
	l := loader{root: root, configs: newConfigs(), seen: map[string]bool{}}
	resolved, kind, err := l.follow(root)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the extension configs in %s: %w", safelog.Text(root), withoutPath(err))
	}
	if kind.IsDir() {
		l.warn(root, l.visit(root, resolved, kind, 0))
	} else {
		l.warn(root, l.readFile(root, kind))
	}
	note := func(format string, args ...any) {
		l.warnings = append(l.warnings, Warning{Path: root, Cause: fmt.Sprintf(format, args...)})
	}
	if l.unlisted > 0 {
		note("%d more files, folders or entries were skipped", l.unlisted)
	}
	if l.full() {
		note("the search ended at its limit of %d paths or %d links; name a narrower folder", maxPaths, maxLinks)
	}
	if l.configs.size == 0 {
		note("no Pub/Sub, Kinesis, Kafka or Bridge entries were found")
	}
	return l.configs, l.warnings, nil
}

type loader struct {
	root    string
	configs *Configs
	// seen holds resolved paths, so that links neither loop nor give an entry twice.
	seen                              map[string]bool
	warnings                          []Warning
	paths, links, bytesRead, unlisted int
}

func (l *loader) full() bool {
	return l.paths >= maxPaths || l.links >= maxLinks
}

// visit reads a folder or an XML file. resolved is its path without links on the way.
func (l *loader) visit(path, resolved string, kind fs.FileMode, depth int) (err error) {
	l.paths++
	isXML := strings.EqualFold(filepath.Ext(path), ".xml")
	if kind&fs.ModeSymlink != 0 {
		// A link that leads to no config need not be resolved.
		if info, err := os.Stat(path); err != nil || !info.IsDir() && !isXML {
			return err
		}
		resolved, kind, err = l.follow(path)
		if err != nil {
			return err
		}
	}
	if l.seen[resolved] || !kind.IsDir() && !isXML {
		return nil
	}
	l.seen[resolved] = true
	switch {
	case !kind.IsDir():
		return l.readFile(path, kind)
	case depth > maxDepth:
		return fmt.Errorf("more than %d folders deep", maxDepth)
	}
	children, err := os.ReadDir(path)
	for _, child := range children {
		// Kubernetes keeps a volume's files in "..data" and links to them under their proper names.
		if name := child.Name(); !l.full() && !strings.HasPrefix(name, "..") {
			childPath := filepath.Join(path, name)
			l.warn(childPath, l.visit(childPath, filepath.Join(resolved, name), child.Type(), depth+1))
		}
	}
	return err
}

func (l *loader) follow(path string) (resolved string, kind fs.FileMode, err error) {
	l.links++
	info, err := os.Stat(path)
	if err != nil {
		return "", 0, err
	}
	resolved, err = filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	return resolved, info.Mode(), err
}

func (l *loader) readFile(path string, kind fs.FileMode) error {
	if !kind.IsRegular() {
		return errors.New("not a regular file")
	}
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	info, err := opened.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() > maxFileSize:
		return fmt.Errorf("larger than %d MiB", maxFileSize>>20)
	case int(info.Size()) > maxTotalSize-l.bytesRead:
		return fmt.Errorf("past the limit of %d MiB for all XML files; name a narrower folder", maxTotalSize>>20)
	}
	content, err := io.ReadAll(io.LimitReader(opened, maxFileSize))
	if err != nil {
		return err
	}
	l.bytesRead += len(content)
	elements, err := parseConfig(content)
	if len(elements) == 0 {
		return err
	}
	file := inspectFile(l.root, path)
	for _, element := range elements {
		l.warn(path, l.configs.add(element, file))
	}
	return nil
}

func (l *loader) warn(path string, err error) {
	switch {
	case err == nil:
	case len(l.warnings) == maxWarnings:
		l.unlisted++
	default:
		l.warnings = append(l.warnings, Warning{Path: path, Cause: "skipped: " + withoutPath(err).Error()})
	}
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
