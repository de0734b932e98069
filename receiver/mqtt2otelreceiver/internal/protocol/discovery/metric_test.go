package discovery

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachNameHasOneUnitAndOneType(t *testing.T) {
	units := strings.Split(",W,w,mW,MW,L,l,L/h,L/hour,L per h,m/s,%,%RH,RH%,% LEL,"+
		"°C,C,°F,degF,*,#,#/cm³,/cm3,个,件,total,unitless,B,By", ",")
	byName := map[string]Metric{}
	for _, stem := range []string{"power", "energy", "other"} {
		for _, unit := range units {
			for _, typ := range []Type{Gauge, Total, Sum, State} {
				m := NewMetric("sensor", stem, unit, typ, UsualType(stem))
				assert.Regexp(t, `^[A-Za-z][\w.]*\w$`, m.Name)
				if earlier, known := byName[m.Name]; known {
					assert.Equal(t, earlier, m)
				}
				byName[m.Name] = m
			}
		}
	}
}

func TestUsualUnitsKeepTheBareName(t *testing.T) {
	for stem, usual := range usualMetrics() {
		assert.Equal(t, "sensor."+stem, NewMetric("sensor", stem, usual.Unit, usual.Type, usual.Type).Name)
	}
}
