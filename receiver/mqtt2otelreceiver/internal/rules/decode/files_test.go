package decode

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestLocateRedirectsOrForbidsEveryFile(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"meter.proto": `syntax = "proto3"; import "unit.proto"; message Meter { Unit unit = 1; }`,
		"unit.proto":  `syntax = "proto3"; message Unit {}`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	errForbidden := errors.New("files may not be read here")
	var opened string
	records := RecordFormat{Name: "records", Keys: []string{"extensions"}}
	records.NewSplitter = func(cfg config.Decode, _ *zap.Logger) (RecordSplitter, error) {
		opened = cfg.Extensions
		return nil, nil
	}
	allBut := func(forbidden string) Settings {
		return Settings{RecordFormats: []RecordFormat{records}, Locate: func(path string) (string, error) {
			if path == forbidden {
				return "", errForbidden
			}
			return filepath.Join(folder, path), nil
		}}
	}
	meter := config.Decode{Format: "protobuf", Schema: "meter.proto", Message: "Meter"}
	for file, cfg := range map[string]config.Decode{
		"meter.proto": meter, "unit.proto": meter, "conf": {Format: "records", Extensions: "conf"},
	} {
		_, err := New(cfg, allBut(""))
		require.NoError(t, err, file)
		_, err = New(cfg, allBut(file))
		assert.ErrorIs(t, err, errForbidden, file)
	}
	assert.Equal(t, filepath.Join(folder, "conf"), opened)
}
