package safelog

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		`Tür "Süd"`:                             `Tür "Süd"`,
		"a\nb\r\x1b[2J":                         `a\nb\r\x1b[2J`,
		"\u009b\u202e\x7f":                      `\u009b\u202e\x7f`,
		"\xff\xfe":                              `\xff\xfe`,
		strings.Repeat("x", TextLimit):          strings.Repeat("x", TextLimit),
		strings.Repeat("x", TextLimit-1) + "üx": strings.Repeat("x", TextLimit-1) + "…",
	} {
		assert.Equal(t, want, Text(in))
	}
}

func TestErrorIsEscapedWholeAndKeepsItsLines(t *testing.T) {
	long := strings.Repeat("x", 2*TextLimit)
	err := Error(errors.Join(io.EOF, errors.New("\x1b[2J\r"+long)))
	assert.EqualError(t, err, "EOF\n"+`\x1b[2J\r`+long)
	assert.ErrorIs(t, err, io.EOF)
	assert.NoError(t, Error(nil))
}
