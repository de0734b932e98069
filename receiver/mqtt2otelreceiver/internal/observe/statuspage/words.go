package statuspage

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// number groups the digits of an integer.
func number[N int | int64](n N) string {
	return message.NewPrinter(language.English).Sprintf("%d", n)
}

// count puts a number before a noun with a regular plural.
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// agree picks the form of a verb that goes with a count.
func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// span rounds a duration down to a unit that is easy to read.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 2*time.Minute:
		return count(int64(max(d, 0)/time.Second), "second")
	case d < 2*time.Hour:
		return count(int64(d/time.Minute), "minute")
	case d < 2*day:
		return count(int64(d/time.Hour), "hour")
	default:
		return count(int64(d/day), "day")
	}
}

func ago(now, t time.Time) string {
	if now.Sub(t) < time.Second {
		return "just now"
	}
	return span(now.Sub(t)) + " ago"
}

// nextTry says when a block that ends at retryAt lets a message through.
func nextTry(now, retryAt time.Time) string {
	switch {
	case retryAt.IsZero():
		return "Stays until a reload"
	case !retryAt.After(now):
		return "Tries the next message"
	case retryAt.Sub(now) < time.Second:
		return "Tries again within a second"
	default:
		return "Tries again in " + span(retryAt.Sub(now))
	}
}

func size(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	default:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
}

// phrase is a stretch of prose, or of code.
type phrase struct {
	Text string
	Code bool
}

// phrases splits a text at its backticks.
func phrases(text string) []phrase {
	var all []phrase
	for i, part := range strings.Split(text, "`") {
		all = append(all, phrase{Text: part, Code: i%2 == 1})
	}
	return all
}
