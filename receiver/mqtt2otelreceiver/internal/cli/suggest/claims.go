package suggest

import (
	"maps"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// claim is what discovery says of one field.
type claim struct {
	entity *discovery.Entity
	// value and compares are those of the entity's template.
	value    string
	compares bool
	noise    lexicon.Noise
}

// claims are those of one topic.
type claims struct {
	byPath map[*traffic.Path]claim
	// first is any entity of the topic, and isShared says that others belong to another device.
	first    *discovery.Entity
	isShared bool
}

// namesDevice reports whether a topic level is the name or an ID of the announced device.
func (c *claims) namesDevice(level string) bool {
	return c != nil && level != "" && slices.ContainsFunc([]string{c.first.Device, c.first.DeviceIDs[0], c.first.DeviceIDs[1]},
		func(name string) bool { return strings.EqualFold(name, level) })
}

// applyDiscovery lays each entity over the field that it describes, and adds the fields that were not seen.
func (a *analysis) applyDiscovery() {
	var wildcards topic.Trie
	entities := a.catalog.Entities()
	for i, entity := range entities {
		a.commands[entity.CommandTopic] = true
		if base, ok := strings.CutSuffix(entity.Topic, "/"+entity.Device); ok && strings.HasPrefix(entity.DeviceIDs[0], "zigbee2mqtt_") {
			a.marks[mark{zigbee2MQTT.name, base}] = true
		}
		switch {
		case topic.ValidateFilter(entity.Topic) != nil:
		case strings.ContainsAny(entity.Topic, "+#"):
			wildcards.Add(entity.Topic, i)
		case entity.Measurement && entity.Noise == "":
			a.claim(a.survey.Topic(entity.Topic), entity)
		default:
			a.claim(a.survey.Lookup(entity.Topic), entity)
		}
	}
	heard := map[string]bool{}
	for _, t := range a.survey.Topics() {
		matches := wildcards.Match(t.Name, nil)
		for _, i := range matches[:min(len(matches), maxItems)] {
			a.claim(t, entities[i])
		}
		if c := a.claims[t]; c != nil && t.Messages > 0 {
			heard[c.first.Device] = true
		} else if c != nil && c.first.Device != "" {
			a.silent[c.first.Device] = true
		}
	}
	maps.DeleteFunc(a.silent, func(device string, _ bool) bool { return heard[device] })
	if len(entities) > 0 && !a.settings.All {
		a.leftOut.add(lexicon.Metadata, strings.TrimSuffix(a.settings.DiscoveryPrefix, "/")+"/…/config")
	}
}

func (a *analysis) claim(t *traffic.Topic, entity *discovery.Entity) {
	if t == nil {
		return
	}
	c := a.claims[t]
	if c == nil {
		c = &claims{byPath: map[*traffic.Path]claim{}, first: entity}
		a.claims[t] = c
	}
	c.isShared = c.isShared || entity.Device != c.first.Device

	template, isTranslated := entity.Translate()
	own := claim{entity: entity, value: template.Value, compares: template.Compares, noise: entity.Noise}
	if !isTranslated && own.noise == "" {
		own.noise = untranslated
	}
	format := traffic.PlainText
	if template.JSON {
		format = traffic.JSON
	}
	for i, steps := range template.Paths {
		path := a.survey.Path(steps...)
		if path == nil || i > 0 && own.noise == "" {
			continue
		}
		if slices.ContainsFunc(template.Paths, a.isSecret) {
			own.noise = lexicon.Secret
		}
		// The survey may have the field under a loop, where it must not be read a second time.
		if seen := fieldAt(t, steps); seen != nil && seen != path && own.noise == "" {
			c.set(seen, claim{entity: entity, noise: repeated})
		} else if seen != nil {
			path = seen
		}
		if (entity.Measurement || own.value != "") && own.noise == "" && a.survey.Expect(t, path, format) {
			maps.Copy(a.lookups, template.Lookups)
		}
		c.set(path, own)
	}
}

func (a *analysis) isSecret(steps []traffic.Step) bool {
	return slices.ContainsFunc(steps, func(step traffic.Step) bool {
		return lexicon.Split(step.Name).IsSecret() || a.survey.IsSecret(step.Name)
	})
}

// set keeps one claim for each field: a secret before a reading, and a reading before other noise.
func (c *claims) set(path *traffic.Path, newer claim) {
	older, exists := c.byPath[path]
	if !exists || newer.noise == lexicon.Secret || newer.noise == "" && older.noise != "" && older.noise != lexicon.Secret {
		c.byPath[path] = newer
	}
}

// fieldAt returns the path under which a topic has the field that a template reaches by these keys and indexes.
func fieldAt(t *traffic.Topic, steps []traffic.Step) *traffic.Path {
	for _, f := range t.Fields {
		path, rest := f.Path, steps
		for ; path.Parent != nil; path = path.Parent {
			if path.Kind == traffic.Tag {
				continue
			}
			if len(rest) == 0 || !path.IsLoop() && path.Step != rest[len(rest)-1] {
				break
			}
			rest = rest[:len(rest)-1]
		}
		if path.Parent == nil && len(rest) == 0 {
			return f.Path
		}
	}
	return nil
}
