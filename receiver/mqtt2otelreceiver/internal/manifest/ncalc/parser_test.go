package ncalc

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// prefix writes a tree in prefix notation, and panics on a hole in it.
func prefix(node Node) string {
	group := func(head string, nodes []Node) string {
		for _, child := range nodes {
			head += " " + prefix(child)
		}
		return "(" + head + ")"
	}
	switch n := node.(type) {
	case Parameter:
		return string(n)
	case List:
		return group("list", n)
	case Call:
		return group(n.Name, n.Arguments)
	case Operation:
		return group(n.Operator, n.Operands)
	}
	return fmt.Sprint(node.(Literal).Value)
}

var trees = map[string]string{
	"1 + 2 * 3 - 4":                   "(- (+ 1 (* 2 3)) 4)",
	"-2 ** 3 ** -a!":                  "(- (** 2 (** 3 (- (! a)))))",
	"a ?? b || c AND d | e ^ f & g":   "(?? a (or b (and c (| d (^ e (& f g))))))",
	"a = b <> c < d << e + f % g":     "(!= (== a b) (< c (<< d (+ e (% f g)))))",
	"a ? b : c ? d : e":               "(? a b (? c d e))",
	"!a == NOT ~b":                    "(== (not a) (not (~ b)))",
	"[a b] not in (1, 2) && {c}":      "(and (not (in a b (list 1 2))) c)",
	"a Not Like 'x%' or in(a; 1, ())": "(or (not (like a x%)) (in a 1 (list)))",
	" Payload( ) != (3)":              "(!= (Payload) 3)",
}

func TestPrecedence(t *testing.T) {
	for source, want := range trees {
		tree, err := Parse(source)
		require.NoError(t, err, source)
		assert.Equal(t, want, prefix(tree), source)
	}
}

func TestLiterals(t *testing.T) {
	for source, want := range map[string]any{
		"010": int64(10), "0x1E": int64(30), "0o17": int64(15), "0b101": int64(5),
		".5": 0.5, "1e3": 1000.0, "2.": 2.0, "99999999999999999999": 1e20, "TRUE": true,
		`'a\'\\\n\d\u00e9\ud83d\ude00'`: "a'\\\n\\dé😀", `"it's"`: "it's",
		"#2026/01/31#": time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC),
		"#20:42:00#":   20*time.Hour + 42*time.Minute,
	} {
		tree, err := Parse(source)
		require.NoError(t, err, source)
		assert.Equal(t, Literal{want}, tree, source)
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"":          "column 1: expected a value",
		"1 +":       "column 4: expected a value",
		"f(1":       `column 4: expected ")"`,
		"a ? b":     `column 6: expected ":"`,
		"1 2":       `column 3: unexpected "2"`,
		"1 + 'a":    "column 5: ' is not closed",
		"$a":        `column 1: unexpected "$"`,
		"#someday#": "expected a date",
		"1e999":     "out of range",
	} {
		_, err := Parse(source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestLimits(t *testing.T) {
	for opening, closing := range map[string]string{"(": ")", "f(": ")", "-": "", "2**": "", "a?b:": ""} {
		nest := func(depth int) error {
			_, err := Parse(strings.Repeat(opening, depth) + "1" + strings.Repeat(closing, depth))
			return err
		}
		assert.NoError(t, nest(MaxNesting), opening)
		assert.ErrorContains(t, nest(MaxNesting+1), "nests more than", opening)
		assert.ErrorContains(t, nest(MaxLength), "longer than", opening)
	}
}

func FuzzParse(f *testing.F) {
	for source := range trees {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		tree, err := Parse(source)
		if err != nil {
			return
		}
		written := prefix(tree)
		if again, err := Parse("(" + source + ")"); err == nil {
			assert.Equal(t, written, prefix(again))
		} else {
			assert.Regexp(t, "nests more than|longer than", err)
		}
	})
}
