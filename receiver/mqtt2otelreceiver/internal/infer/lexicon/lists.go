package lexicon

import (
	_ "embed"
	"strings"
)

//go:embed words.txt
var wordFile string

var lists = readLists(wordFile)

func readLists(text string) map[string][]string {
	all := map[string][]string{}
	var name string
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if !strings.HasPrefix(line, " ") {
			name, line, _ = strings.Cut(line, ":")
		}
		all[name] = append(all[name], strings.Fields(line)...)
	}
	return all
}

// List returns a list of words.txt. It panics if there is none of that name, so it is only for package variables.
func List(name string) []string {
	if len(lists[name]) == 0 {
		panic("words.txt has no list " + name)
	}
	return lists[name]
}

// Set is a set of words.
type Set map[string]bool

// SetOf returns a List as a set.
func SetOf(name string) Set {
	set := Set{}
	for _, word := range List(name) {
		set[word] = true
	}
	return set
}

// tableOf returns a List whose entries are written as key=value.
func tableOf(name string) map[string]string {
	table := map[string]string{}
	for _, pair := range List(name) {
		key, value, _ := strings.Cut(pair, "=")
		table[key] = value
	}
	return table
}

// anyOf returns a group of a regular expression that matches each word of a List.
func anyOf(name string) string { return "(" + strings.Join(List(name), "|") + ")" }
