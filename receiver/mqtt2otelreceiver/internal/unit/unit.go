// Package unit knows how devices spell units. The knowledge is in units.txt and signs.txt.
//
// Prometheus puts a point's unit into the metric's name and drops what is not ASCII, so µA would read as amperes.
package unit

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Respell returns the unit of a point, given the one that a device wrote. Usual and unknown spellings in ASCII stay.
// An unknown unit that cannot be written in ASCII is put in braces. That is a UCUM annotation, which Prometheus leaves out of the name.
func Respell(written string) string {
	t := loadTable()
	spelling := normalize(written)
	if !isASCII(spelling) {
		e, _, found := t.find(spelling)
		if found {
			return e.preferred
		}
		spelling = t.signs.Replace(spelling)
	}
	e, isUsual, found := t.find(spelling)
	switch {
	case found && !isUsual:
		return e.preferred
	case isASCII(spelling):
		return spelling
	}
	return "{" + strings.Trim(written, "{} ") + "}"
}

// UCUM returns the UCUM code of a unit that a device wrote, or "" if the unit is not known.
func UCUM(written string) string {
	e, _, _ := loadTable().find(Respell(written))
	return e.ucum
}

// OfWord returns the UCUM code that a lower-case word at the end of a key stands for, such as kmh or m3_h, or else "".
func OfWord(word string) string { return loadTable().words[word].ucum }

// degreeLookalikes are typed for the degree sign. They are replaced first, because normalization would make º the letter o.
var degreeLookalikes = strings.NewReplacer("º", "°", "˚", "°")

// normalize gives one form to the characters that Unicode has several of.
func normalize(written string) string {
	return strings.TrimSpace(norm.NFKC.String(degreeLookalikes.Replace(written)))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

const (
	maxCached       = 1024
	maxCachedLength = 64
)

// Cache makes Respell cost one lookup for a unit that was seen before. The zero value is ready for use by one goroutine.
type Cache struct {
	respelled map[string]string
}

// Respell returns what the function Respell does.
func (c *Cache) Respell(written string) string {
	if len(written) > maxCachedLength {
		return Respell(written)
	}
	respelled, found := c.respelled[written]
	if found {
		return respelled
	}
	if c.respelled == nil || len(c.respelled) == maxCached {
		c.respelled = map[string]string{}
	}
	// The text may be a piece of a payload, all of which the cache would keep in memory.
	written = strings.Clone(written)
	respelled = Respell(written)
	c.respelled[written] = respelled
	return respelled
}
