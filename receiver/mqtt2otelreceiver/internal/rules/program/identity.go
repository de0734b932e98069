package program

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// Saved state holds the IDs and digests of this file. A change in how they are made has users' series start anew at the upgrade.

// itemID names an item by what it gives, so that adding or moving other items changes nothing.
// seen counts the rule's items so far by their names, and sets apart those that share one.
func itemID(rule string, cfg *config.Item, seen map[string]int) series.ItemID {
	name := cmp.Or(cfg.Shape.Name, string(cfg.Shape.NameFrom), string(cfg.Flatten))
	seen[name]++
	if seen[name] > 1 {
		name += "#" + strconv.Itoa(seen[name])
	}
	return series.ItemID{Rule: rule, Item: name}
}

// tableName finds the table of each Lookup.
var tableName = regexp.MustCompile(`Lookup\s*\(\s*(?:table\s*=\s*)?"([^"]*)"`)

// keyText gathers the values of some keys, for a digest.
type keyText struct{ strings.Builder }

func (k *keyText) add(values ...any) {
	for _, v := range values {
		fmt.Fprintf(k, "%v\x00", v)
	}
}

func (k *keyText) addAttributes(attributes []config.Attribute) {
	k.add(len(attributes))
	for _, a := range attributes {
		k.add(a.Key, a.Value, a.Literal)
	}
}

func (k *keyText) digest() string {
	const size = 8
	sum := sha256.Sum256([]byte(k.String()))
	return string(sum[:size])
}

// shapeDigest covers the keys that give an item's values their meaning.
func shapeDigest(it *Item, cfg *config.Item) string {
	var k keyText
	k.add(it.Shape.Type.Name, *it.Shape.Monotonic, *it.Shape.Buckets, config.Or(cfg.Shape.Unit, ""), cfg.Shape.UnitFrom, cfg.WrapsAt)
	for i := range cfg.Overrides {
		o := &cfg.Overrides[i].Shape
		if o.Type != "" || o.Monotonic != nil || o.Buckets != nil || o.Unit != nil || o.UnitFrom != "" {
			k.add(cfg.Overrides[i].Where, o.Type, config.Or(o.Monotonic, true), o.Buckets, config.Or(o.Unit, ""), o.UnitFrom)
		}
	}
	return k.digest()
}

// namingDigest covers the keys that say which series an item gives and how they are described, and the tables that those read.
// It notes the tables from topics in the item, since they change with no new program.
func (s site) namingDigest(it *Item, rule *config.Rule, cfg *config.Item) string {
	var k keyText
	for _, topic := range rule.Topics {
		// A topic with neither captures nor variables names nothing.
		if strings.Contains(string(topic.Filter), "{") || len(topic.Vars) > 0 {
			k.add(topic.Filter, topic.Vars)
		}
	}
	k.add(rule.AttributesFrom, rule.Scope.Name, rule.Scope.Version)
	k.addAttributes(rule.Attributes)
	k.addAttributes(rule.ResourceAttributes)
	k.addAttributes(rule.Scope.Attributes)
	k.add(cfg.States, config.Or(cfg.Separator, "."), cfg.NameOnly)
	k.addNaming(&cfg.Shape)
	if cfg.MetricFrom != "" {
		k.add(cfg.MetricFrom)
	}
	for i := range cfg.Overrides {
		o := &cfg.Overrides[i]
		k.add(o.Where, o.ClearAttributes, o.RemoveAttributes)
		k.addNaming(&o.Shape)
	}
	for _, match := range tableName.FindAllStringSubmatch(k.String(), -1) {
		table, err := s.findTable(s.unit, match[1])
		if err != nil {
			continue // The expression reports it.
		}
		k.add(table.digest)
		if table.ID != "" {
			it.TopicTables = append(it.TopicTables, table.ID)
		}
	}
	return k.digest()
}

func (k *keyText) addNaming(shape *config.Shape) {
	k.add(shape.Name, shape.NameFrom, config.Or(shape.Description, ""), shape.DescriptionFrom)
	k.addAttributes(shape.Attributes)
}
