package program

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// definedTable is an entry of lookups or of tables.
type definedTable struct {
	expr.Table
	// digest changes with the rows, unless they come from a topic.
	digest string
}

// TableFeed is the keys of a rule that fills a table from the messages of a topic.
type TableFeed struct {
	// ID names the rows in the state. It follows from the topic and the key, so that renaming a table keeps its rows.
	ID  string
	Key topic.Capture
}

// defineTables compiles a unit's lookups and tables. It comes before the rules of any unit, since those may read them.
func (s site) defineTables() {
	s.tables = map[string]*definedTable{}
	for _, name := range slices.Sorted(maps.Keys(s.Rules.Lookups)) {
		entries := s.Rules.Lookups[name]
		lookup, err := expr.NewLookup(entries)
		if err != nil {
			s.check(fmt.Errorf("lookups.%s%w", name, err))
		}
		var k keyText
		k.add(entries)
		s.tables[name] = &definedTable{Table: lookup, digest: k.digest()}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Rules.Tables)) {
		if s.tables[name] != nil {
			s.fault("tables."+name, "is also the name of a lookup")
		}
		s.tables[name] = s.within("tables."+name+".").table(name, s.Rules.Tables[name])
	}
}

// table returns an empty one after a fault, so that the rules that read it add no faults of their own.
func (s site) table(name string, cfg config.Table) *definedTable {
	switch {
	case cfg.Key == "":
		s.fault("key", "is required")
	case (cfg.File == "") == (cfg.Topic == ""):
		s.fault("file", "a table needs either file or topic")
	case cfg.Topic != "":
		return s.topicTable(name, cfg)
	case s.settings.OpenTable == nil:
		s.fault("file", "files cannot be read here; put the rows that you need under lookups, or use mqtt2otel try")
	default:
		rows, err := s.settings.OpenTable(cfg.File, string(cfg.Key))
		if err == nil {
			return &definedTable{Table: expr.Table{Find: rows.Find, HasCells: true}, digest: rows.Digest()}
		}
		s.fault("file", "%w", err)
	}
	return &definedTable{}
}

// topicTable adds the rule that fills the table. As a rule, it is subscribed, blocked and shown like any other.
func (s site) topicTable(name string, cfg config.Table) *definedTable {
	pattern, err := topic.ParsePattern(string(cfg.Topic))
	if err != nil {
		s.fault("topic", "%q: %w", cfg.Topic, err)
		return &definedTable{}
	}
	key := slices.IndexFunc(pattern.Captures, func(c topic.Capture) bool { return c.Name == string(cfg.Key) })
	if key < 0 {
		s.fault("key", "topic has no capture {%s}", cfg.Key)
		return &definedTable{}
	}
	if s.config.Limits.TableMemory <= 0 {
		s.fault("topic", "needs limits.table_memory above 0")
	}
	feed := &TableFeed{ID: fmt.Sprintf("%s %d", pattern.Filter, pattern.Captures[key].Level()), Key: pattern.Captures[key]}
	r := s.newRule("tables." + name)
	if s.Name != "" {
		r.Name += " (" + s.Name + ")"
	}
	r.Policy = s.policy
	r.AcceptsRetained = true
	r.Feed = feed
	r.unshareable = "each replica needs every row of the table, and a shared group brings no retained messages"
	s.decode(r, config.Decode{Format: "json"})
	s.claimRuleName(r.Name)
	s.add(r, []Route{{Pattern: pattern}})
	return &definedTable{Table: expr.Table{ID: feed.ID, HasCells: true}, digest: feed.ID}
}

// findTable looks in the unit itself, then among the inline ones, and then in the other files.
func (c *compiler) findTable(u *unit, name string) (*definedTable, error) {
	for _, near := range []*unit{u, c.units[0]} {
		if t := near.tables[name]; t != nil {
			return t, nil
		}
	}
	var found *definedTable
	var owners []string
	for _, other := range c.units {
		if t := other.tables[name]; t != nil {
			found = t
			owners = append(owners, other.Name)
		}
	}
	switch {
	case found == nil:
		_, err := expr.NoTables(name)
		return nil, err
	case len(owners) > 1:
		return nil, fmt.Errorf("%q is the name of a table in each of %s", name, strings.Join(owners, ", "))
	}
	return found, nil
}
