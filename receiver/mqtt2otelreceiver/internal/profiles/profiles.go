// Package profiles holds the built-in rule files, one for each family of devices. It knows no family by name.
package profiles

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

//go:embed builtin/*/profile.yaml
var builtin embed.FS

// Profile is a built-in rule file. The comment at its head gives the fields between Name and Text.
type Profile struct {
	Name string
	// Summary is the first line.
	Summary string
	// Base is the family's usual first topic levels. It is empty if its topics start with the device's name.
	Base string
	// Signs holds filters, from below the base, of topics that only this family has. They reveal another base.
	Signs []string
	Text  string
}

// All returns the profiles in the order of their names.
var All = sync.OnceValue(func() []Profile {
	// The pattern and the files are fixed when the program is built.
	paths, _ := fs.Glob(builtin, "builtin/*/profile.yaml")
	var all []Profile
	for _, file := range paths {
		content, _ := builtin.ReadFile(file)
		text := string(content)
		all = append(all, Profile{
			Name:    path.Base(path.Dir(file)),
			Summary: headLine(text, ""),
			Base:    headLine(text, "Base: "),
			Signs:   strings.Fields(headLine(text, "Signs: ")),
			Text:    text,
		})
	}
	return all
})

// headLine returns the rest of the first comment line that starts with a label.
func headLine(text, label string) string {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, "# "+label); found {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

// Named returns a profile. Its error lists the names.
func Named(name string) (Profile, error) {
	all := All()
	if i := slices.IndexFunc(all, func(p Profile) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return all[i], nil
	}
	var names []string
	for _, p := range all {
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
}
