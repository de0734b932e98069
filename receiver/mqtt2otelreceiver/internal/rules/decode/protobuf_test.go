package decode

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The last fields of a Station that has none of them.
const noLists = `"steps":[],"readings":[],"forecast":{}`

var stations = hexKeys(map[string]string{
	// These two are from Python's protobuf.
	"0a6b09000000000000f8bf156666aa4118ffffffffffffffffff01208080808080808080800128ffffffff0f30ffffffffffffffffff01" +
		"38ffffffff0f4082808080808080204dffffffff5107000000000000005dfdffffff61fcffffffffffffff68017203c2b0437a02ff00": `{"scalars":{` +
		`"d":-1.5,"f":21.3,"i32":-1,"i64":-9223372036854775808,"u32":4294967295,"u64":"18446744073709551615","s32":-2147483648,` +
		`"s64":9007199254740993,"x32":4294967295,"x64":7,"sx32":-3,"sx64":-4,"on":true,"text":"°C","raw":h'ff00'},"sky":"CLEAR",` +
		noLists + "}",
	"1001180022040201d8042a0c0a01611100000000000000402a00320d08faffffffffffffffff0110013204080010003d00000000" +
		"4a0b08d0d3d4cd061080e59a775200c23e021007": `{"sky":"CLOUDY","gust_kmh":0,"steps":[1,-1,300],"readings":[{"id":"a","v":2},{"id":"","v":0}],` +
		`"forecast":{"-6":"CLOUDY","0":"CLEAR"},"battery":0,"at":"2026-03-14T09:26:40.25Z","rain":{"value":0},"relay":{"sky":7,` + noLists +
		"}}",

	// A scalar that is left out is its zero.
	"0a00": `{"scalars":{"d":0,"f":0,"i32":0,"i64":0,"u32":0,"u64":0,"s32":0,"s64":0,"x32":0,"x64":0,"sx32":0,"sx64":0,` +
		`"on":false,"text":"","raw":h''},"sky":"CLEAR",` + noLists + "}",
	// Unknown fields of each wire type are passed over.
	"5801 610000000000000000 6a0161 7308017475 00000000": `{"sky":"CLEAR",` + noLists + "}",
	// Of a scalar the last counts. A list may be packed or not, and come in parts.
	"1001 2002 1000 22020406 2008": `{"sky":"CLEAR","steps":[1,2,3,4],"readings":[],"forecast":{}}`,
	// The parts of a message are merged, unless another member of its oneof stands between them.
	"42030a0161 4209110000000000000040":            `{"sky":"CLEAR",` + noLists + `,"mains":{"id":"a","v":2}}`,
	"42030a0161 3d0000803f 4209110000000000000040": `{"sky":"CLEAR",` + noLists + `,"mains":{"id":"","v":2}}`,
	// The entry of a map may lack its key or its value.
	"32021001 32020805": `{"sky":"CLEAR","steps":[],"readings":[],"forecast":{"0":"CLOUDY","5":"CLEAR"}}`,
})

func TestProtobuf(t *testing.T) { assertReads(t, protobufKeys("Station"), stations) }

func TestProtobufGroupsAndProto2(t *testing.T) {
	schema := filepath.Join(t.TempDir(), "old.proto")
	source := `syntax = "proto2"; message Old { repeated group Cell = 1 { required int32 mv = 2; } optional int32 n = 3 [default = 5]; }`
	require.NoError(t, os.WriteFile(schema, []byte(source), 0o600))
	assertReads(t, config.Decode{Format: "protobuf", Schema: schema, Message: "Old"}, hexKeys(map[string]string{
		"0b 1007 7b7c 0c 0b0c": `{"cell":[{"mv":7},{}]}`,
	}))
}

func TestProtobufRefusals(t *testing.T) {
	assertRefuses(t, protobufKeys("Station"), hexKeys(map[string]string{
		"10": "cut short", "0a05 09": "cut short", "0a02 0900": "cut short", "2201 80": "cut short", "73 0801": "cut short",
		"00": "wire format", "0f": "wire format", "74": "wire format", "73 7c": "wire format",
		"15 00000000": "not the protobuf message weather.Station: field 2 does not have the type of sky",
	}))
}

// FuzzProtobuf compares the reader with the decoder of package proto.
func FuzzProtobuf(f *testing.F) {
	for payload := range stations {
		f.Add(payload)
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{})}
	files, err := compiler.Compile(context.Background(), "testdata/station.proto")
	require.NoError(f, err)
	d := decoderFor(f, protobufKeys("Station"))
	f.Fuzz(func(t *testing.T, payload string) {
		got, err := d.Decode(payload)
		if err != nil {
			return
		}
		requireSound(t, got, testDepth)
		if want := dynamicpb.NewMessage(files[0].Messages().ByName("Station")); proto.Unmarshal([]byte(payload), want) == nil {
			requireSameMessage(t, want, got)
		}
	})
}

func requireSameMessage(t *testing.T, want protoreflect.Message, got value.Value) {
	t.Helper()
	if want.Descriptor().FullName() == "google.protobuf.Timestamp" {
		return
	}
	fields := want.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		member := got.Get([]value.Step{{Key: string(field.Name())}}, value.Exact)
		switch wanted := want.Get(field); {
		case field.HasPresence() && !want.Has(field):
			require.Equal(t, value.Absent, member.Kind(), field.Name())
		case field.IsMap():
			for key, entry := range wanted.Map().Range {
				requireSameField(t, field.MapValue(), entry, member.Get([]value.Step{{Key: key.String()}}, value.Exact))
			}
		case field.IsList():
			require.Equal(t, wanted.List().Len(), member.Count())
			for j := range member.Count() {
				requireSameField(t, field, wanted.List().Get(j), member.Get([]value.Step{{IsIndex: true, Index: j}}, value.Exact))
			}
		default:
			requireSameField(t, field, wanted, member)
		}
	}
}

func requireSameField(t *testing.T, field protoreflect.FieldDescriptor, want protoreflect.Value, got value.Value) {
	t.Helper()
	switch plain := want.Interface().(type) {
	case protoreflect.Message:
		requireSameMessage(t, plain, got)
	case protoreflect.EnumNumber:
		if known := field.Enum().Values().ByNumber(plain); known != nil {
			requireAgrees(t, string(known.Name()), got)
		} else {
			requireAgrees(t, int64(plain), got)
		}
	case int32:
		requireAgrees(t, want.Int(), got)
	case uint32:
		requireAgrees(t, want.Uint(), got)
	default:
		requireAgrees(t, plain, got)
	}
}
