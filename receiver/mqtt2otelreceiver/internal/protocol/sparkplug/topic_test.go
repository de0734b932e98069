package sparkplug

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseTopic(t *testing.T) {
	for name, want := range map[string]Topic{
		"spBv1.0/dairy/NBIRTH/gw-1":       {Group: "dairy", Type: NodeBirth, Node: "gw-1"},
		"spBv1.0/dairy/DDATA/gw-1/vat 2":  {Group: "dairy", Type: DeviceData, Node: "gw-1", Device: "vat 2"},
		"spBv1.0/dairy/NCMD/gw-1":         {},
		"spBv1.0/dairy/DCMD/gw-1/vat":     {},
		"spBv1.0/STATE/scada":             {},
		"spBv1.0/dairy/NDATA/gw-1/vat":    {},
		"spBv1.0/dairy/NDATA/gw-1/":       {},
		"spBv1.0/dairy/DDATA/gw-1":        {},
		"spBv1.0/dairy/DDATA/gw-1/":       {},
		"spBv1.0/dairy/DDATA/gw-1/vat/in": {},
		"spBv1.0//NDATA/gw-1":             {},
		"spAv1.0/dairy/NDATA/gw-1":        {},
		"spBv1.0":                         {},
	} {
		got, ok := ParseTopic(name)
		assert.Equal(t, want, got, name)
		assert.Equal(t, want != Topic{}, ok, name)
		assert.Zero(t, testing.AllocsPerRun(1, func() { ParseTopic(name) }), name)
	}
}

func TestFilters(t *testing.T) {
	for wanted, further := range map[string][]string{
		"#":                     nil,
		"spBv1.0/+/+/+/#":       nil,
		"spBv1.0/a/+/n":         nil,
		"tele/+/SENSOR":         nil,
		"spBv1.0/+/NCMD/#":      nil,
		"spBv1.0/a/NDATA/#":     {"spBv1.0/a/NBIRTH/+", "spBv1.0/a/NDEATH/+"},
		"+/a/NBIRTH/n":          {"spBv1.0/a/NDEATH/n"},
		"spBv1.0/a/+/n/+":       {"spBv1.0/a/NBIRTH/n", "spBv1.0/a/NDEATH/n"},
		"spBv1.0/+/DDATA/n/vat": {"spBv1.0/+/NBIRTH/n", "spBv1.0/+/NDEATH/n", "spBv1.0/+/DBIRTH/n/vat", "spBv1.0/+/DDEATH/n/vat"},
		"spBv1.0/a/DDATA/#":     {"spBv1.0/a/NBIRTH/+", "spBv1.0/a/NDEATH/+", "spBv1.0/a/DBIRTH/+/+", "spBv1.0/a/DDEATH/+/+"},
	} {
		assert.Equal(t, further, Filters([]string{wanted}), wanted)
	}
	assert.Equal(t, []string{"spBv1.0/+/NBIRTH/+", "spBv1.0/+/NDEATH/+"}, Filters([]string{"spBv1.0/a/NDATA/n", "spBv1.0/+/NDATA/+"}))
	assert.Equal(t, []string{"spBv1.0/+/NBIRTH/+"},
		Missing([]string{"spBv1.0/+/NDATA/+"}, []string{"spBv1.0/+/NDATA/+", "spBv1.0/a/NBIRTH/+", "spBv1.0/+/NDEATH/#"}))
}
