package timestamp

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// parseEpoch works on the decimal digits, because a double cannot hold today's time to the nanosecond.
func parseEpoch(text string, unit time.Duration) (time.Time, error) {
	digits := text
	if strings.ContainsAny(text, "eE") {
		if number, ok := (value.Separators{}).Digits(text); ok {
			digits = number.String()
		}
	}
	digits, negative := strings.CutPrefix(digits, "-")
	wholeDigits, fraction, _ := strings.Cut(digits, ".")
	if wholeDigits == "" || strings.Trim(wholeDigits+fraction, "0123456789") != "" {
		return time.Time{}, errUnreadable(text)
	}
	whole, err := strconv.ParseInt(wholeDigits, 10, 64)
	if negative || err != nil {
		return time.Time{}, ErrImplausible
	}
	return epochTime(whole, fraction, unit)
}

// epochTime takes the digits after the point as text. If unit is 0, the epoch's size decides.
func epochTime(whole int64, fraction string, unit time.Duration) (time.Time, error) {
	if unit == 0 {
		unit = unitBySize(whole)
	}
	if whole < 0 || whole >= math.MaxInt64/int64(unit) {
		return time.Time{}, ErrImplausible
	}
	nanos := whole * int64(unit)
	place := int64(unit)
	for i := range len(fraction) {
		place /= 10
		nanos += int64(fraction[i]-'0') * place
	}
	return time.Unix(0, nanos), nil
}

// unitBySize picks the one unit in which an epoch falls between 1973 and 5138.
func unitBySize(epoch int64) time.Duration {
	unit := time.Second
	for ; epoch >= 1e11 && unit > time.Nanosecond; epoch /= 1000 {
		unit /= 1000
	}
	return unit
}
