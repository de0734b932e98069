package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"go.opentelemetry.io/collector/confmap"
)

// KeyError is a key that is not known, or whose value is of the wrong kind. It never quotes the value, which may be a password.
type KeyError struct {
	// Path has the keys of maps and the indexes of lists.
	Path []string
	// Place is the path for people, with the names of rules and items.
	Place string
	Cause string
	// Unknown lists the keys below Path that are not known, if that is the cause.
	Unknown []string
}

func (e *KeyError) Error() string { return strings.TrimPrefix(e.Place+": "+e.Cause, ": ") }

// Unmarshal is conf.Unmarshal with errors that speak of YAML, and not of Go's types. They are made of *KeyError.
func Unmarshal(conf *confmap.Conf, target any) error {
	err := conf.Unmarshal(target)
	if err == nil {
		return nil
	}
	return explain(err, nil, conf.ToStringMap())
}

var (
	// pathStep matches each step of a name such as tables[assets].file.
	pathStep = regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`)
	// goType matches the name that the library gives to the outermost map.
	goType = regexp.MustCompile(`^\w+\.[A-Z].*`)
)

// explain follows the tree of confmap's errors down to each cause.
func explain(err error, path []string, root map[string]any) error {
	switch err := err.(type) { //nolint:errorlint // Each level of wrapping is looked at in turn.
	case *mapstructure.DecodeError:
		path = slices.Clip(path)
		for _, step := range pathStep.FindAllStringSubmatch(goType.ReplaceAllString(err.Name(), ""), -1) {
			path = append(path, step[1]+step[2])
		}
		return explain(err.Unwrap(), path, root)
	case interface{ Unwrap() []error }:
		var all []error
		for _, part := range err.Unwrap() {
			all = append(all, explain(part, path, root))
		}
		return errors.Join(all...)
	}
	if _, hasPath := errors.AsType[*mapstructure.DecodeError](err); hasPath {
		return explain(errors.Unwrap(err), path, root)
	}
	explained := &KeyError{Path: path, Place: describePath(path, root), Cause: describeCause(err)}
	if keys, hasUnknown := strings.CutPrefix(err.Error(), "has invalid keys: "); hasUnknown {
		explained.Unknown = strings.Split(keys, ", ")
	}
	return explained
}

// nouns holds what the entries of some lists are called.
var nouns = map[string]string{"metrics": "rule", "logs": "rule", "traces": "rule", "items": "item"}

// describePath names rules and items as the compiler does.
func describePath(path []string, node any) string {
	var place, keys string
	for _, step := range path {
		list, isList := node.([]any)
		index, err := strconv.Atoi(step)
		if !isList || err != nil || index >= len(list) {
			node = member(node, step)
			keys = strings.TrimPrefix(keys+"."+step, ".")
			continue
		}
		node = list[index]
		name, hasName := member(node, "name").(string)
		if hasName && nouns[keys] != "" {
			place += fmt.Sprintf("%s %q: ", nouns[keys], name)
			keys = ""
		} else {
			keys += "[" + step + "]"
		}
	}
	return strings.TrimSuffix(place+keys, ": ")
}

func member(node any, key string) any {
	members, _ := node.(map[string]any)
	return members[key]
}

const (
	mustBeDuration = "must be a duration such as 30s, 5m or 24h; no unit is longer than h"
	mustBeList     = "must be a list"
	mustBeMap      = "must be a map"
)

func describeCause(err error) string {
	if mismatch, ok := errors.AsType[*mapstructure.UnconvertibleTypeError](err); ok {
		return describeType(mismatch.Expected.Type())
	}
	if unparsed, ok := errors.AsType[*mapstructure.ParseError](err); ok {
		return describeType(unparsed.Expected.Type())
	}
	// The library has no types for these errors.
	text := err.Error()
	switch {
	case strings.HasPrefix(text, "source data must be"):
		return mustBeList
	case strings.HasPrefix(text, "expected a map"):
		return mustBeMap
	case strings.HasPrefix(text, "time: "):
		return mustBeDuration
	}
	return text
}

func describeType(wanted reflect.Type) string {
	zero := reflect.Zero(wanted)
	switch {
	case wanted == reflect.TypeFor[time.Duration]():
		return mustBeDuration
	case wanted.Kind() == reflect.String:
		return "must be text; put the value in quotes"
	case wanted.Kind() == reflect.Bool:
		return "must be true or false"
	case zero.CanInt():
		return "must be a whole number"
	case zero.CanUint():
		return "must be a whole number from 0"
	case zero.CanFloat():
		return "must be a number"
	case wanted.Kind() == reflect.Slice:
		return mustBeList
	}
	return mustBeMap
}
