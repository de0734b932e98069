package protoschema

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
)

const (
	meter = `syntax = "proto3"; package acme; import "unit.proto"; import "google/protobuf/timestamp.proto";
		message Meter { Unit unit = 2; google.protobuf.Timestamp at = 1; message Phase { float volts = 1; } }`
	unit = `syntax = "proto3"; package acme; message Unit { string symbol = 1; }`
)

func inFolderWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func requireMeter(t *testing.T, schema string, importPaths ...string) {
	t.Helper()
	m, err := Load(schema, "acme.Meter", importPaths, os.ReadFile)
	require.NoError(t, err, schema)
	require.Len(t, m.Fields, 2)
	assert.True(t, m.Fields[0].Message.IsTimestamp)
	assert.Equal(t, "symbol", m.Fields[1].Message.Fields[0].Name)
}

func TestImportsAreFoundBesideTheSchemaOrUnderImportPaths(t *testing.T) {
	inFolderWith(t, map[string]string{"a/meter.proto": meter, "a/unit.proto": unit, "b/meter.proto": meter})
	requireMeter(t, "a/meter.proto")
	requireMeter(t, "b/meter.proto", "absent", "a")
	for _, name := range []string{".acme.Meter", "acme.Meter.Phase", "acme.Unit"} {
		_, err := Load("a/meter.proto", name, nil, os.ReadFile)
		assert.NoError(t, err)
	}
}

func TestSchemasAsEditorsSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(meter)
	require.NoError(t, err)
	inFolderWith(t, map[string]string{"bom.proto": "\ufeff// Meter\r\n" + meter, "UTF16.PROTO": utf16, "unit.proto": "// \xb0C\n" + unit})
	requireMeter(t, "bom.proto")
	requireMeter(t, "UTF16.PROTO")
}

func TestDescriptorSets(t *testing.T) {
	inFolderWith(t, map[string]string{"meter.proto": meter, "unit.proto": unit})
	files, err := compile("meter.proto", nil, os.ReadFile)
	require.NoError(t, err)
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{
		protodesc.ToFileDescriptorProto(files[0].Imports().Get(0)), protodesc.ToFileDescriptorProto(files[0].Imports().Get(1)),
		protodesc.ToFileDescriptorProto(files[0]),
	}})
	require.NoError(t, err)
	inFolderWith(t, map[string]string{"meter.binpb": string(set)})
	requireMeter(t, "meter.binpb")
}

func TestPresenceFollowsTheSyntax(t *testing.T) {
	for source, want := range map[string]bool{
		`syntax = "proto3"; message M { int32 a = 1; }`:                                     false,
		`syntax = "proto3"; message M { optional int32 a = 1; }`:                            true,
		`syntax = "proto2"; message M { optional int32 a = 1 [default = 5]; }`:              true,
		`edition = "2023"; message M { int32 a = 1; }`:                                      true,
		`edition = "2023"; message M { int32 a = 1 [features.field_presence = IMPLICIT]; }`: false,
	} {
		inFolderWith(t, map[string]string{"m.proto": source})
		m, err := Load("m.proto", "M", nil, os.ReadFile)
		require.NoError(t, err, source)
		assert.Equal(t, want, m.Fields[0].HasPresence, source)
	}
}

func TestErrorsNameTheKey(t *testing.T) {
	inFolderWith(t,
		map[string]string{"meter.proto": meter, "lib/unit.proto": unit, "typo.proto": "message M {\nint a }", "meter.txt": meter})
	for _, test := range []struct{ schema, message, want string }{
		{"", "acme.Meter", "schema: is required"},
		{"absent.proto", "acme.Meter", "schema: open absent.proto"},
		{"typo.proto", "M", "schema: typo.proto:2:"},
		{"meter.txt", "acme.Meter", "schema: meter.txt is not a descriptor set"},
		{"meter.proto", "acme.Meter", `the import "unit.proto" is neither beside the schema nor under decode.import_paths`},
		{"lib/unit.proto", "Unit", `message: "Unit" is not the full name of a message in lib/unit.proto, which has ["acme.Unit"]`},
		{"lib/unit.proto", "", `message: "" is not`},
	} {
		_, err := Load(test.schema, test.message, nil, os.ReadFile)
		assert.ErrorContains(t, err, test.want)
	}
}
