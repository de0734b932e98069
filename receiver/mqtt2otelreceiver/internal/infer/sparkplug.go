package infer

import (
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
)

// takeSparkplug returns the topics that are not of Sparkplug B, and the one rule for those that are.
func (a *Analysis) takeSparkplug(samples []*Sample) (rest []*Sample, rules []*Rule) {
	r := &Rule{}
	for _, s := range samples {
		switch {
		case s.Levels[0] != sparkplug.Namespace:
			rest = append(rest, s)
		case len(s.Levels) < 4 || s.Levels[1] == "STATE":
			a.LeftOut.Add(lexicon.Metadata, sparkplug.Namespace+"/STATE/#")
		case strings.HasSuffix(s.Levels[2], "CMD"):
			a.LeftOut.Add(lexicon.Command, sparkplug.Namespace+"/+/"+s.Levels[2]+"/#")
		default:
			r.samples = append(r.samples, s)
		}
	}
	if len(r.samples) == 0 {
		return rest, nil
	}
	r.Rule.Name = "sparkplug"
	r.Rule.Topics = []config.Topic{{Filter: sparkplug.Namespace + "/{group}/+/{node}/#"}}
	r.Rule.Decode.Format = sparkplug.Format
	r.comment = "Sparkplug B: " + evidence(r.samples) + ".\n" +
		"A node's metrics have names only from its next birth on. To ask nodes for one, add this to the receiver:\n" +
		"  sparkplug: {request_rebirth: true}"
	return rest, []*Rule{r}
}
