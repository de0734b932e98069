package sparkplug

import (
	"testing"

	"github.com/stretchr/testify/assert"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

func TestCertificateFilters(t *testing.T) {
	assert.Equal(t, []string{"$sparkplug/certificates/spBv1.0/+/+/+/#"}, certificateFilters([]string{"spBv1.0/#", "spBv1.0/g/NDATA/n"}))
	assert.Equal(t, []string{"$sparkplug/certificates/spBv1.0/g/+/n/#"}, certificateFilters([]string{"spBv1.0/g/DDATA/n/d"}))
	assert.Empty(t, certificateFilters([]string{"other/#"}))
	_, ok := ParseTopic("$sparkplug/certificates/spBv1.0/g/NDEATH/n")
	assert.False(t, ok)
}

func TestCertificatesInAnyOrder(t *testing.T) {
	certificates := [][2]string{
		{"g/NBIRTH/n", spb.Payload(2000, 0, declare("of node", 1))},
		{"g/DBIRTH/n/a", spb.Payload(2001, 1, declare("of a", 1))},
		{"g/DBIRTH/n/b", spb.Payload(1000, 1, declare("of an earlier connection", 1))},
	}
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}} {
		p := newPlant(t)
		for _, i := range order {
			p.sendCertificate(certificates[i][0], certificates[i][1])
		}
		assert.False(t, p.Online(theNode) || p.Online(theDevice))
		p.took()
		assert.Equal(t, []string{`"of node"`, `"of a"`}, p.names(), order)
		assert.Equal(t, []string{"alive g/n", "alive g/n/a", "no birth g/n/b"}, p.took())
	}
}

func TestTheCertificateOfALiveBirthChangesNothing(t *testing.T) {
	const certificate = "$sparkplug/certificates/spBv1.0/g/NBIRTH/n"
	first := spb.Payload(1000, 0, declare("first", 1))
	second := spb.Payload(2000, 0, declare("second", 1))
	p := newPlant(t)
	p.send("g/NBIRTH/n", first)
	p.send("g/NBIRTH/n", second)
	p.took()
	for _, payload := range []string{first, second, ""} {
		assert.Equal(t, Ignore, p.send(certificate, payload).Verdict)
	}
	p.Lost(certificate)
	p.send("g/NDATA/n", spb.Payload(3000, 1, report(1, 0)))
	assert.Equal(t, []string{`"second"`}, p.read("name"))
	assert.Empty(t, p.took())
}

func TestCertificatesAfterADeath(t *testing.T) {
	for bdSeq, want := range map[uint64][]string{5: nil, 6: {`"of node"`, `"of a"`}} {
		p := newPlant(t)
		p.send("g/NDEATH/n", spb.BdSeq(5))
		p.sendCertificate("g/DBIRTH/n/a", declare("of a", 1))
		p.sendCertificate("g/NBIRTH/n", spb.BdSeq(bdSeq)+declare("of node", 1))
		assert.False(t, p.Online(theNode))
		assert.Equal(t, want, p.names(), "only the births of a later connection can be used")
		assert.True(t, p.Online(theNode))
	}
}
