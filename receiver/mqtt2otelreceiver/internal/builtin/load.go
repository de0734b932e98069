package builtin

import (
	"context"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// LoadSettings is what Load needs beside the config.
type LoadSettings struct {
	// Program lacks the files, which Load reads.
	Program program.Settings
	// Check, if set, refuses a program that does not fit the rest of the receiver's config.
	Check func(*program.Program) error
	// Storage, if set, keeps the last good version of each file.
	Storage rulefile.Storage
	// Parsed, if set, has the rule files as an earlier Load has read them.
	Parsed rulefile.Parsed
}

// Load compiles a config together with the rule files and tables that it names.
func Load(ctx context.Context, cfg config.Rules, set LoadSettings) (*rulefile.Loader, error) {
	if set.Program.Logger == nil {
		set.Program.Logger = zap.NewNop()
	}
	compile := func(files []program.File, openTable program.OpenTable) (*program.Program, error) {
		withFiles := set.Program
		withFiles.Files = files
		withFiles.OpenTable = openTable
		compiled, err := Compile(cfg, withFiles)
		if err == nil && set.Check != nil {
			err = set.Check(compiled)
		}
		return compiled, err
	}
	return rulefile.Load(ctx, rulefile.Settings{
		Patterns: cfg.RuleFiles,
		Compile:  compile,
		Storage:  set.Storage,
		Parsed:   set.Parsed,
		Logger:   set.Program.Logger,
	})
}
