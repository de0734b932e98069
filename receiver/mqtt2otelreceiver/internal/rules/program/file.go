package program

import (
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/table"
)

// File is a set of rules that changes as one: a rule file or a profile.
type File struct {
	Name string
	// Version differs from one content to the next.
	Version string
	Rules   config.RuleFile
	// IsProfile is true for a built-in file, which must fit any receiver as it is.
	IsProfile bool
	// Line, if set, returns the line of a key. The path has the keys of maps and the indexes of lists.
	Line func(path []string) int
}

// OpenTable returns the rows of a CSV file, by one of its columns.
type OpenTable func(path, key string) (*table.Table, error)

// Fault is an error at a line of a file.
type Fault struct {
	File string
	Line int
	Err  error
}

func (f *Fault) Error() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Err) }

func (f *Fault) Unwrap() error { return f.Err }

// Causes takes apart an error that joins several, such as one from Compile.
func Causes(err error) []error {
	joined, isJoined := err.(interface{ Unwrap() []error })
	if !isJoined {
		return []error{err}
	}
	var causes []error
	for _, each := range joined.Unwrap() {
		causes = append(causes, Causes(each)...)
	}
	return causes
}

// unit is a File while it is compiled. The inline rules are one too, with no name.
type unit struct {
	File
	tables map[string]*definedTable
	// expressions is the unit's own, since the same source may name another table in another file.
	expressions *expr.Compiler
	// divisions has one for each of its written rules.
	divisions []*division
}

func (u *unit) describe() string {
	if u.Name == "" {
		return "the receiver's own config"
	}
	return u.Name
}
