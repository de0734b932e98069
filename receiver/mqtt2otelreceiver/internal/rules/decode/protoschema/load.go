// Package protoschema reads a .proto file or a descriptor set into tables for walking the wire format.
package protoschema

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// maxListed bounds the names that an error offers.
const maxListed = 12

// ReadFile returns the content of a file, as os.ReadFile does.
type ReadFile func(path string) ([]byte, error)

// Load returns the message with the given full name. An error starts with the decode key at fault.
func Load(schema, name string, importPaths []string, read ReadFile) (*Message, error) {
	if schema == "" {
		return nil, errors.New("schema: is required for the format protobuf; give a .proto file or a descriptor set")
	}
	files, err := compile(schema, importPaths, read)
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	own := catalog{}
	imported := catalog{}
	seen := map[string]bool{}
	for _, file := range files {
		own.add(file.Messages())
		imported.addFile(file, seen)
	}
	// A descriptor writes a full name with a leading point.
	if descriptor := imported[strings.TrimPrefix(name, ".")]; descriptor != nil {
		return messages{}.of(descriptor), nil
	}
	names := slices.Sorted(maps.Keys(own))
	alike := slices.DeleteFunc(slices.Clone(names), func(full string) bool { return !strings.HasSuffix(full, "."+name) })
	if len(alike) > 0 {
		names = alike
	}
	listed := names[:min(len(names), maxListed)]
	return nil, fmt.Errorf("message: %q is not the full name of a message in %s, which has %q", name, schema, listed)
}

func compile(schema string, importPaths []string, read ReadFile) (files []protoreflect.FileDescriptor, err error) {
	content, err := read(schema)
	if err != nil {
		return nil, err
	}
	names := []string{filepath.Base(schema)}
	described := map[string]*descriptorpb.FileDescriptorProto{}
	if !strings.EqualFold(filepath.Ext(schema), ".proto") {
		var set descriptorpb.FileDescriptorSet
		if err := proto.Unmarshal(content, &set); err != nil || len(set.GetFile()) == 0 {
			return nil, fmt.Errorf("%s is not a descriptor set, and its name does not end in .proto", schema)
		}
		for _, file := range set.GetFile() {
			described[file.GetName()] = file
		}
		names = slices.Sorted(maps.Keys(described))
	}
	sources := protocompile.SourceResolver{ImportPaths: append([]string{filepath.Dir(schema)}, importPaths...), Accessor: read.openText}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(
		func(path string) (protocompile.SearchResult, error) {
			if file := described[path]; file != nil {
				return protocompile.SearchResult{Proto: file}, nil
			}
			found, err := sources.FindFileByPath(path)
			if errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("the import %q is neither beside the schema nor under decode.import_paths", path)
			}
			return found, err
		}))}
	compiled, err := compiler.Compile(context.Background(), names...)
	for _, file := range compiled {
		files = append(files, file)
	}
	return files, err
}

// openText also reads a file that an editor saved as UTF-16.
func (read ReadFile) openText(path string) (io.ReadCloser, error) {
	content, err := read(path)
	return io.NopCloser(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop))), err
}

// catalog holds messages by their full names.
type catalog map[string]protoreflect.MessageDescriptor

func (c catalog) add(list protoreflect.MessageDescriptors) {
	for i := range list.Len() {
		if message := list.Get(i); !message.IsMapEntry() {
			c[string(message.FullName())] = message
			c.add(message.Messages())
		}
	}
}

// addFile adds the messages of a file and of all that it imports.
func (c catalog) addFile(file protoreflect.FileDescriptor, seen map[string]bool) {
	if seen[file.Path()] {
		return
	}
	seen[file.Path()] = true
	c.add(file.Messages())
	for i := range file.Imports().Len() {
		c.addFile(file.Imports().Get(i), seen)
	}
}
