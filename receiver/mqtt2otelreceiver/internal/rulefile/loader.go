package rulefile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/table"
)

// LookInterval is how often the owner of a Loader calls Look.
const LookInterval = time.Second

// Settings configure a Loader.
type Settings struct {
	// Patterns are the paths and globs of rule_files.
	Patterns []string
	// Compile compiles the inline rules together with files.
	Compile func(files []program.File, openTable program.OpenTable) (*program.Program, error)
	// Storage, if set, keeps the last good version of each file for the next start.
	Storage Storage
	// Parsed, if set, spares Load the parsing of the files that have not changed since an earlier Loader read them.
	Parsed Parsed
	Logger *zap.Logger
}

// Parsed holds versions of rule files, by their paths.
type Parsed map[string]*version

// Failure is a file whose latest version is not in use.
type Failure struct {
	File string
	Err  error
	// version tells one wrong version from the next.
	version digest
}

// Loader keeps a program up to date with its files. A file that is wrong keeps its last good version, and holds up no other.
// One goroutine uses it, but any may call Failures.
type Loader struct {
	settings Settings
	// program is nil until the first version has compiled.
	program *program.Program
	files   map[string]*ruleFile
	tables  map[tableKey]*tableFile
	// running holds the tables of program, and named those that the latest attempts to compile have asked for.
	running, named map[tableKey]bool

	mu       sync.Mutex
	failures []Failure
}

// ruleFile is a path that rule_files names, or did.
type ruleFile struct {
	watch[string]
	// inUse is the version in the program, or nil.
	inUse *version
	// waiting is a newer one that has not compiled yet. It is tried again at each change, since its fault may lie in another file.
	waiting *version
	// err is why the latest version is not in use.
	err error
}

func newRuleFile(path string) *ruleFile {
	return &ruleFile{watch: newWatch(path, MaxSize, readText)}
}

func readText(file io.Reader) (string, error) {
	content, err := io.ReadAll(file)
	return string(content), err
}

// version is the content of a rule file. The zero value stands for its removal.
type version struct {
	content string
	parsed  program.File
}

func parseVersion(path, content string) (*version, error) {
	parsed, err := Parse(path, content)
	if err != nil {
		return nil, err
	}
	return &version{content: content, parsed: parsed}, nil
}

func (v *version) exists() bool { return v != nil && v.content != "" }

// Load reads and compiles the files for the first time. A wrong file is an error, unless the storage has its last good version.
func Load(ctx context.Context, set Settings) (*Loader, error) {
	paths, err := expand(set.Patterns)
	if err != nil {
		return nil, err
	}
	l := &Loader{settings: set, files: map[string]*ruleFile{}, tables: map[tableKey]*tableFile{}, named: map[tableKey]bool{}}
	var errs []error
	for _, path := range paths {
		f := newRuleFile(path)
		l.files[path] = f
		content, err := f.read()
		earlier := set.Parsed[path]
		if err == nil && earlier.exists() && earlier.content == content {
			f.waiting = earlier
			continue
		}
		f.take(content, err)
		errs = append(errs, f.err)
	}
	if errors.Join(errs...) == nil {
		errs = append(errs, l.adopt(ctx, l.waitingFiles()))
	}
	if l.program == nil && !l.fallBack(ctx) {
		return nil, errors.Join(errs...)
	}
	l.report()
	return l, nil
}

// fallBack starts from the last good versions. It reports whether each file then has a version in use.
func (l *Loader) fallBack(ctx context.Context) bool {
	if l.settings.Storage == nil {
		return false
	}
	for path, f := range l.files {
		content, err := readText(l.lastGood(ctx, path))
		if err == nil {
			f.inUse, _ = parseVersion(path, content) // If that fails too, the file's own fault is the one to tell.
		}
	}
	l.adoptWhatCompiles(ctx, true)
	for _, f := range l.files {
		if f.inUse == nil {
			return false
		}
	}
	return l.program != nil
}

// take parses what a read of the file gave.
func (f *ruleFile) take(content string, err error) {
	f.waiting = nil
	f.err = err
	if err == nil {
		f.waiting, f.err = parseVersion(f.path, content)
	}
}

// Program returns the latest that has compiled.
func (l *Loader) Program() *program.Program { return l.program }

// Parsed returns the versions that are in use, or nil if there are no rule files.
func (l *Loader) Parsed() Parsed {
	if len(l.files) == 0 {
		return nil
	}
	parsed := Parsed{}
	for path, f := range l.files {
		parsed[path] = f.inUse
	}
	return parsed
}

// Watches reports whether there is anything that Look could find.
func (l *Loader) Watches() bool { return len(l.settings.Patterns)+len(l.tables) > 0 }

// Look looks at all files once, and reports whether that has given a new Program.
func (l *Loader) Look(ctx context.Context) bool {
	before := l.program
	filesChanged := l.lookAtFiles()
	tablesChanged := l.lookAtTables(ctx)
	if filesChanged || tablesChanged {
		l.named = map[tableKey]bool{}
		l.adoptWhatCompiles(ctx, tablesChanged)
		l.forgetTables(ctx)
	}
	l.report()
	return l.program != before
}

func (l *Loader) lookAtFiles() (changed bool) {
	paths, _ := expand(l.settings.Patterns) // Load has checked the patterns.
	for _, path := range paths {
		if l.files[path] == nil {
			l.files[path] = newRuleFile(path)
		}
	}
	for path, f := range l.files {
		content, isNew, err := f.readIfChanged()
		switch {
		case !isNew:
		case f.taken.missing && f.inUse == nil:
			delete(l.files, path)
		case f.taken.missing:
			f.waiting = &version{}
			changed = true
		default:
			f.take(content, err)
			changed = true
		}
	}
	return changed
}

// waitingFiles lists those that have a version waiting.
func (l *Loader) waitingFiles() (waiting []*ruleFile) {
	for _, path := range slices.Sorted(maps.Keys(l.files)) {
		if f := l.files[path]; f.waiting != nil {
			waiting = append(waiting, f)
		}
	}
	return waiting
}

// adoptWhatCompiles takes the waiting versions that compile, together or one by one.
// With always, it compiles anew even if it can take none.
func (l *Loader) adoptWhatCompiles(ctx context.Context, always bool) {
	before := l.program
	l.adoptTogether(ctx, l.waitingFiles())
	// One file may be right only once another has been taken, as when a rule moves between them.
	for progress := true; progress; {
		progress = false
		for _, f := range l.waitingFiles() {
			f.err = l.adopt(ctx, []*ruleFile{f})
			progress = progress || f.err == nil
		}
	}
	if always && l.program == before {
		err := l.adopt(ctx, nil)
		if err != nil && l.program != nil {
			l.settings.Logger.Error("The rules in use no longer compile, so a changed table cannot take effect", zap.Error(safelog.Error(err)))
		}
	}
}

// adoptTogether takes files in one step, since each may need the other's change. It leaves out those that an error blames.
func (l *Loader) adoptTogether(ctx context.Context, files []*ruleFile) {
	for len(files) > 1 {
		err := l.adopt(ctx, files)
		rest := slices.DeleteFunc(slices.Clone(files), func(f *ruleFile) bool { return blames(err, f.path) })
		if len(rest) == len(files) {
			return
		}
		files = rest
	}
}

func blames(err error, path string) bool {
	return slices.ContainsFunc(program.Causes(err), func(cause error) bool {
		fault, hasFile := errors.AsType[*program.Fault](cause)
		return hasFile && fault.File == path
	})
}

// adopt compiles with the waiting versions of some files, and puts them in use if that works.
func (l *Loader) adopt(ctx context.Context, changed []*ruleFile) error {
	var files []program.File
	for _, path := range slices.Sorted(maps.Keys(l.files)) {
		f := l.files[path]
		chosen := f.inUse
		if slices.Contains(changed, f) {
			chosen = f.waiting
		}
		if chosen.exists() {
			files = append(files, chosen.parsed)
		}
	}
	opened := map[tableKey]bool{}
	compiled, err := l.settings.Compile(files, func(path, column string) (*table.Table, error) {
		key := tableKey{path: path, column: column}
		opened[key] = true
		l.named[key] = true
		return l.openTable(ctx, key)
	})
	if err != nil {
		return err
	}
	for _, f := range changed {
		l.putInUse(ctx, f)
	}
	l.program = compiled
	l.running = opened
	return nil
}

func (l *Loader) putInUse(ctx context.Context, f *ruleFile) {
	f.inUse = f.waiting
	f.waiting = nil
	f.err = nil
	l.keep(ctx, f.path, l.backupOf(f.inUse.content))
	event := "Loaded a rule file"
	if !f.inUse.exists() {
		event = "Removed the rules of a file that is gone"
		delete(l.files, f.path)
	}
	if l.program != nil {
		l.settings.Logger.Info(event, zap.String("file", f.path))
	}
}

// report brings Failures up to date, and logs each new one.
func (l *Loader) report() {
	var failures []Failure
	for path, f := range l.files {
		if f.err != nil {
			failures = append(failures, Failure{File: path, Err: safelog.Error(f.err), version: f.taken})
		}
	}
	for key := range l.running {
		if t := l.tables[key]; t.err != nil {
			failures = append(failures, Failure{File: key.path, Err: safelog.Error(t.err), version: t.taken})
		}
	}
	slices.SortFunc(failures, func(a, b Failure) int { return cmp.Compare(a.File, b.File) })
	known := l.Failures()
	for _, f := range failures {
		if !slices.ContainsFunc(known, func(old Failure) bool { return old.File == f.File && old.version == f.version }) {
			l.settings.Logger.Warn("A file is wrong; its last good version, if there is one, stays in use",
				zap.String("file", f.File), zap.Error(f.Err))
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failures = failures
}

// Failures lists the files whose latest version is not in use.
func (l *Loader) Failures() []Failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failures
}
