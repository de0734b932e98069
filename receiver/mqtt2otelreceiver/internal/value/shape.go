package value

import (
	"fmt"
	"strings"
)

const (
	// framing bounds what OTLP puts around a text, a key or a container: two tags and two lengths.
	// It also holds any boolean or number but a negative integer, which takes a byte more.
	framing = 12
	// maxMapMembers bounds a map that is copied into pdata, which takes quadratic time to fill one.
	maxMapMembers = 4096
	// pdataPerMember is the memory of a value in pdata, with the spare room of its list or map.
	pdataPerMember = 80
	// memberCost is the budget's units for finding a member and telling its kind.
	memberCost = 12
	// escapesCost is the units for a key that has escapes, beside its length.
	escapesCost = 20
)

// Shape is the size of a value, and what it costs to copy it into pdata.
type Shape struct {
	// Members counts the values inside, at any depth.
	Members int
	// Work is the budget's units that CopyTo or ToAny takes.
	Work int
	// Size is an upper bound of the bytes that the value takes in OTLP.
	Size int

	widestMap int
}

// ReadCost returns the budget's units that it took to get v from Members.
func (v Value) ReadCost() int {
	if v.kind == Double {
		return memberCost + len(v.text) + extraCost(v.text)
	}
	return memberCost + len(v.text)
}

// NumberCost returns the budget's units that Separators.Number takes for v.
func (v Value) NumberCost() int {
	switch {
	case v.kind == Map:
		return 2*len(v.text) + extraCost("1e100")
	case v.kind != Text:
		return 0
	case len(v.text) > maxDigits:
		return len(v.text) + 30*maxDigits
	}
	return 2*memberCost + 2*len(v.text) + extraCost(strings.TrimSpace(v.text))
}

// Shape measures v.
func (v Value) Shape() Shape {
	if !v.IsContainer() {
		return Shape{Size: v.Size()}
	}
	s := Shape{Work: 2 * len(v.text)}
	s.add(v.text, 0)
	return s
}

// add measures the value that starts at i, and returns its end.
func (s *Shape) add(text string, i int) int {
	s.Size += framing
	if text[i] != '[' && text[i] != '{' {
		end := valueEnd(text, i)
		s.addScalar(text[i:end])
		return end
	}
	isMap := text[i] == '{'
	count := 0
	keyBytes := 0
	i = nextToken(text, i+1)
	for text[i] != ']' && text[i] != '}' {
		count++
		if isMap {
			keyEnd := stringEnd(text, i)
			keyBytes += len(unquote(text[i:keyEnd]))
			i = nextToken(text, keyEnd)
		}
		end := s.add(text, i)
		i = nextToken(text, end)
	}
	s.Members += count
	s.Work += count * memberCost
	if isMap {
		s.Size += count*framing + keyBytes
		// pdata compares each new key with all before it.
		s.Work += count * (count + keyBytes/64) / 2
		s.widestMap = max(s.widestMap, count)
	}
	return i + 1
}

func (s *Shape) addScalar(json string) {
	const longestInteger = 18
	switch {
	case json[0] == '"':
		s.Size += len(unquote(json))
	case len(json) > longestInteger:
		s.Size += len(json) // It may be kept as text.
	case json[0] == '-':
		s.Size++
	}
	if json[0] != '"' {
		s.Work += extraCost(json)
	}
}

// Memory returns the bytes that CopyTo or ToAny allocates, beside text.
func (s Shape) Memory() int { return s.Members * pdataPerMember }

// CheckWidth reports a map that is too wide for CopyTo or ToAny.
func (s Shape) CheckWidth() error {
	if s.widestMap > maxMapMembers {
		return fmt.Errorf("a map with more than %d members can only be read by key, for_each or flatten", maxMapMembers)
	}
	return nil
}

// Size is an upper bound of the bytes that v takes in OTLP.
func (v Value) Size() int {
	switch {
	case v.kind == Text || v.kind == Time || v.kind == Bytes:
		return framing + len(v.text)
	case v.IsContainer():
		return v.Shape().Size
	}
	return framing + 1
}

// CheckWidth reports a map in v that is too wide for CopyTo or ToAny.
func (v Value) CheckWidth() error {
	// No member is shorter than `"":0,`.
	if !v.IsContainer() || len(v.text) < 5*maxMapMembers {
		return nil
	}
	return v.Shape().CheckWidth()
}
