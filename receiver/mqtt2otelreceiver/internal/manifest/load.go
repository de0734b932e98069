package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFileSize bounds a manifest, and each of its imports.
const maxFileSize = 16 << 20

// Document is the result of reading a manifest. Its Report says whether that worked.
type Document struct {
	Manifest Manifest
	Report   Report
	// Legacy is set for a manifest that lists its connections as version 0.7 did.
	Legacy bool
	Digest Digest
}

// Digest changes with the content of a manifest and its imports.
type Digest [sha256.Size]byte

type loader struct {
	*Document
	digest    hash.Hash
	schemas   map[reflect.Type]*schema
	importing bool
	// known has the contents that were read, and written is the sum of their writtenSize.
	known   map[Digest]bool
	written int
}

// Load reads the manifest at path, with its imports.
func Load(path string) *Document {
	l := loader{Document: &Document{}, digest: sha256.New(), schemas: map[reflect.Type]*schema{}, known: map[Digest]bool{}}
	if root := l.read(path, Place{}); root != nil {
		top := Place{file: path, line: max(root.Line, 1)}
		l.decode(root, reflect.ValueOf(&l.Manifest).Elem(), top, nil)
		if !l.Report.Failed() && !l.Manifest.Version.IsSet() {
			l.Report.Errorf(top, "Version: is required; write Version: 1.0")
		}
	}
	// The steps for translating are granted after decoding, or aliases could use them to fill the memory.
	l.Report.allowance += l.written * translateAllowance
	// The errors are hashed too, so that the digest changes when an import becomes unreadable.
	fmt.Fprint(l.digest, l.Report.Err())
	l.digest.Sum(l.Digest[:0])
	return l.Document
}

// read returns a file's YAML, or nil after reporting why not.
func (l *loader) read(path string, at Place) *yaml.Node {
	content, err := readFile(path)
	if err != nil {
		l.Report.Errorf(at, "%v", err)
		return nil
	}
	sum := sha256.Sum256(content)
	steps := stepsToParse(content)
	isNew := !l.known[sum]
	l.known[sum] = true
	if isNew {
		steps = max(0, steps-len(content)*parseAllowance)
	}
	if !l.Report.Spend(cmp.Or(at, Place{file: path, line: 1}), steps) {
		return nil
	}
	fmt.Fprintf(l.digest, "%q %x ", path, sum)
	root := l.parse(content, path, at)
	if root != nil && isNew {
		size := writtenSize(root)
		l.written += size
		l.Report.allowance += size * decodeAllowance
	}
	return root
}

func (l *loader) parse(content []byte, path string, at Place) *yaml.Node {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			l.Report.Errorf(at, "%s: %v", path, err)
			return nil
		case isEmpty(document.Content[0]):
		case !isEmpty(root):
			l.Report.Errorf(Place{file: path, line: document.Line}, "a file holds one YAML document")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	return content, err
}

// importInto appends to list the items of the files that pattern names.
func (l *loader) importInto(list reflect.Value, pattern string, at Place) {
	if l.importing {
		l.Report.Errorf(at, "an imported file cannot import others")
		return
	}
	l.importing = true
	defer func() { l.importing = false }()

	if !l.Report.Spend(at, stepsPerFile+len(pattern)) {
		return
	}
	paths, err := l.matchingFiles(pattern, at)
	if err != nil {
		l.Report.Errorf(at, "%v", err)
	} else if len(paths) == 0 {
		l.Report.Warnf(at, "no file matches %q", pattern)
	}
	for _, path := range paths {
		if !l.Report.Spend(at, stepsPerFile) {
			return
		}
		// Opening a pipe could wait for ever.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			l.Report.Errorf(at, "%s is not a regular file", path)
		} else if root := l.read(path, at); root != nil {
			l.decode(root, list, Place{file: path, line: root.Line}, nil)
		}
	}
}

// matchingFiles expands * and ? in a file name. Like a shell it passes over
// hidden files, which editors and Kubernetes leave beside the real ones.
func (l *loader) matchingFiles(pattern string, at Place) ([]string, error) {
	dir, name := filepath.Split(pattern)
	if !strings.ContainsAny(name, "*?") {
		return []string{pattern}, nil
	}
	entries, err := os.ReadDir(filepath.Clean(dir))
	if err != nil || !l.Report.Spend(at, len(entries)*(stepsPerFileName+len(name))) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		matches, err := filepath.Match(strings.ReplaceAll(name, "[", "[[]"), entry.Name())
		if err != nil {
			return nil, err
		}
		hidden := entry.Name()[0] == '.' && name[0] != '.'
		if matches && !hidden && !entry.IsDir() {
			paths = append(paths, dir+entry.Name())
		}
	}
	return paths, nil
}
