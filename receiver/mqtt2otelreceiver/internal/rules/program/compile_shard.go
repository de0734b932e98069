package program

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
)

// division is a rule while the compiler decides whether shards can divide it.
type division struct {
	site
	rule   *Rule
	routes []Route
	// shardBy names the captures that divide the rule or, if it reads a protocol, the attributes.
	shardBy []string
	// whyWhole says why shards cannot divide the rule, if they cannot.
	whyWhole string
	// isAsked is true if the rule has shard_by, so that it is an error if it must run whole.
	isAsked    bool
	footprints []footprint
	// partners are the rules that must run whole if this one does.
	partners []*division
}

// noteDivision keeps a compiled rule for divide.
func (s site) noteDivision(r *Rule, routes []Route, shardBy []string) {
	s.divisions = append(s.divisions, &division{site: s, rule: r, routes: routes, shardBy: shardBy, isAsked: len(shardBy) > 0})
}

// divide decides by which captures each rule is divided, such that no series or span is fed from two shards.
// It checks shard_by even without shard, so that a rule file can be tested by itself.
func (c *compiler) divide() {
	var err error
	c.program.Shard, err = c.config.Shard.Parse()
	c.errs = append(c.errs, err)
	if errors.Join(c.errs...) != nil {
		// The rules may be incomplete.
		return
	}
	var all []*division
	for _, u := range c.units {
		all = append(all, u.divisions...)
	}
	isAsked := func(d *division) bool { return d.isAsked }
	if !c.program.Shard.IsOneOfMany() && !slices.ContainsFunc(all, isAsked) {
		return
	}
	// A rule with no pipeline feeds nothing.
	all = slices.DeleteFunc(all, func(d *division) bool { return !c.settings.serves(d.rule.Signal) })
	for _, d := range all {
		d.chooseCaptures()
	}
	for i, d := range all {
		for _, other := range all[:i] {
			d.compare(other)
		}
	}
	for _, d := range all {
		d.passOnWhole()
	}
	for _, d := range all {
		if d.isAsked && d.whyWhole != "" {
			d.fault("shard_by", "the rule cannot be divided, since %s; remove shard_by to run it whole on one shard", d.whyWhole)
		}
	}
	if c.program.Shard.IsOneOfMany() {
		c.placeAll(all)
	}
}

func (c *compiler) placeAll(all []*division) {
	p := c.program
	p.WhyWhole = map[string]string{}
	for _, d := range all {
		p.place(d)
	}
	if len(p.WhyWhole) > 0 {
		c.settings.Logger.Info("Some rules cannot be divided, and run whole on shard 0", zap.Any("rules", p.WhyWhole))
	}
}

// runWhole keeps the first reason.
func (d *division) runWhole(format string, args ...any) {
	if d.whyWhole == "" {
		d.whyWhole = fmt.Sprintf(format, args...)
	}
}

// chooseCaptures looks at the rule by itself.
func (d *division) chooseCaptures() {
	r := d.rule
	for i := range d.routes {
		d.footprints = append(d.footprints, tracer{r, &d.routes[i]}.footprints()...)
	}
	switch {
	case r.Protocol != nil:
		d.shardBy = nil
		for _, a := range r.Protocol.ShardBy {
			d.shardBy = append(d.shardBy, a.Key)
		}
		if d.isAsked {
			d.fault("shard_by", "a rule of %s is always divided by %s; remove the key", r.Protocol.Format, strings.Join(d.shardBy, " and "))
			d.isAsked = false
		}
	case !d.isAsked && !r.isOnlyAvailability():
		d.chooseFirstCapture()
	}
	for i, name := range d.shardBy {
		if slices.Index(d.shardBy, name) < i {
			d.fault("shard_by", "%q is listed twice", name)
		}
		if obstacle := d.obstacle(name); obstacle != "" {
			d.runWhole("%s", obstacle)
		}
	}
}

// chooseFirstCapture takes the first one that all of the rule's output is labelled with.
func (d *division) chooseFirstCapture() {
	reason := "no capture of its topics becomes an attribute"
	for _, capture := range slices.Backward(d.routes[0].Pattern.Captures) {
		becomesAttribute := !strings.HasPrefix(capture.Name, "_") && d.rule.Encoded == nil
		obstacle := d.obstacle(capture.Name)
		switch {
		case obstacle == "" && (becomesAttribute || len(d.footprints) > 0):
			d.shardBy = []string{capture.Name}
		case becomesAttribute:
			reason = obstacle
		}
	}
	if d.shardBy == nil {
		d.runWhole("%s", reason)
	}
}

// obstacle says why a capture cannot divide the rule, or nothing if it can.
func (d *division) obstacle(capture string) string {
	for _, route := range d.routes {
		if _, exists := route.Pattern.Capture(capture); !exists && d.rule.Protocol == nil {
			return fmt.Sprintf("its topic %s has no capture {%s}", route.Pattern.Filter, capture)
		}
	}
	for _, f := range d.footprints {
		if _, ok := f.LabelOf(capture); !ok {
			return fmt.Sprintf("%s do not always carry the value of {%s}", f.subject, capture)
		}
	}
	// The topics and items of one rule may put a capture into different attributes, and so meet each other's series.
	for i := range d.footprints {
		for j := range i {
			a, b := &d.footprints[i].Footprint, &d.footprints[j].Footprint
			if a.Meets(b) && !shard.Agree(a, []string{capture}, b, []string{capture}) {
				return fmt.Sprintf("%s carry {%s} in different places", d.footprints[i].subject, capture)
			}
		}
	}
	return ""
}

// compare makes partners of two rules that could feed one series or span, or that share a protocol's catalog.
func (d *division) compare(other *division) {
	arePartners := d.rule.Protocol != nil && d.rule.Protocol == other.rule.Protocol
	for i := range d.footprints {
		for j := range other.footprints {
			a, b := &d.footprints[i], &other.footprints[j]
			if !a.Meets(&b.Footprint) {
				continue
			}
			arePartners = true
			bothDivide := d.whyWhole == "" && other.whyWhole == ""
			if bothDivide && !shard.Agree(&a.Footprint, d.shardBy, &b.Footprint, other.shardBy) {
				const reason = "%s could also come from rule %q, which would be divided by {%s}"
				d.runWhole(reason, a.subject, other.rule.Name, strings.Join(other.shardBy, "} and {"))
				other.runWhole(reason, b.subject, d.rule.Name, strings.Join(d.shardBy, "} and {"))
			}
		}
	}
	if arePartners {
		d.partners = append(d.partners, other)
		other.partners = append(other.partners, d)
	}
}

// passOnWhole has the partners of a whole rule, and theirs in turn, run whole beside it.
func (d *division) passOnWhole() {
	if d.whyWhole == "" {
		return
	}
	for waiting := []*division{d}; len(waiting) > 0; waiting = waiting[1:] {
		for _, partner := range waiting[0].partners {
			if partner.whyWhole == "" {
				partner.runWhole("it could share a series, a span or a node with rule %q, which is not divided", waiting[0].rule.Name)
				waiting = append(waiting, partner)
			}
		}
	}
}
