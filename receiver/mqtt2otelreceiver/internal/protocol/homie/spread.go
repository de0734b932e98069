package homie

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
)

// maxArrayLength bounds the nodes that one array of version 3 stands for.
const maxArrayLength = 256

// The attributes that are kept as facts, for a device, a node and a property.
var (
	deviceAttributes   = []string{"$homie", "$name", "$nodes", "$implementation", "$fw/name", "$fw/version"}
	nodeAttributes     = []string{"$properties", "$array"}
	propertyAttributes = []string{"$name", "$datatype", "$unit", "$format"}
)

// spreadDevice is one of version 3 or 4, which has a topic for each fact. Those come in any order.
// It makes one announcement of the device itself, and one of each property.
type spreadDevice struct {
	catalog   *discovery.Catalog
	topic, id string
}

func (d spreadDevice) fact(key string) string { return d.catalog.Facts(d.topic)[key] }

func (d spreadDevice) take(key, payload string) error {
	levels := strings.Split(key, "/")
	ofDevice := slices.Contains(deviceAttributes, key)
	ofNode := len(levels) == 2 && slices.Contains(nodeAttributes, levels[1])
	ofProperty := len(levels) == 3 && slices.Contains(propertyAttributes, levels[2])
	if payload == "" && (key == "$homie" || key == "$state") {
		return d.remove()
	}
	if !ofDevice && !ofNode && !ofProperty {
		return nil
	}
	isNew := payload != d.fact(key)
	if err := d.catalog.SetFact(d.topic, key, payload); err != nil {
		return err
	}
	switch {
	case ofProperty:
		return d.announceProperty(levels[0], levels[1])
	case ofNode && isNew:
		return d.announceProperties(levels[0] + "/")
	case key == "$nodes" && isNew:
		return d.announceProperties("")
	case ofDevice:
		return d.announceItself()
	}
	return nil
}

func (d spreadDevice) remove() error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(d.catalog.Facts(d.topic))) {
		if path, isProperty := strings.CutSuffix(key, "/$datatype"); isProperty {
			d.catalog.Remove(d.topic + "/" + path)
		}
		errs = append(errs, d.catalog.SetFact(d.topic, key, ""))
	}
	d.catalog.Remove(d.topic)
	return errors.Join(errs...)
}

func (d spreadDevice) announceItself() error {
	device := discovery.Device{
		ID:      discovery.NameOf(d.id),
		Name:    discovery.NameOf(d.fact("$name")),
		Model:   discovery.NameOf(cmp.Or(d.fact("$fw/name"), d.fact("$implementation"))),
		Version: discovery.NameOf(d.fact("$fw/version")),
	}
	if d.fact("$homie") == "" && device == (discovery.Device{ID: device.ID}) {
		d.catalog.Remove(d.topic)
		return nil
	}
	entity := discovery.Entity{Availability: []discovery.Source{stateOf(d.topic)}}
	return d.catalog.Put(d.topic, discovery.Announcement{Device: device, Entities: []discovery.Entity{entity}, MayGrow: true})
}

// announceProperties announces anew those whose path has a start.
func (d spreadDevice) announceProperties(start string) error {
	var paths []string
	for key := range d.catalog.Facts(d.topic) {
		if path, isProperty := strings.CutSuffix(key, "/$datatype"); isProperty && strings.HasPrefix(path, start) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	var err error
	for _, path := range paths {
		node, id, _ := strings.Cut(path, "/")
		err = cmp.Or(d.announceProperty(node, id), err)
	}
	return err
}

func (d spreadDevice) announceProperty(node, id string) error {
	path := node + "/" + id
	p := property{
		Name:     d.fact(path + "/$name"),
		Datatype: d.fact(path + "/$datatype"),
		Unit:     d.fact(path + "/$unit"),
		Format:   d.fact(path + "/$format"),
	}
	// Nothing says whether a number's unit is still to come.
	lacksUnit := p.Unit == "" && (p.Datatype == "integer" || p.Datatype == "float")
	announced := discovery.Announcement{
		// The device's own announcement describes it.
		Device:  discovery.Device{ID: discovery.NameOf(d.id), IsImplied: true},
		MayGrow: lacksUnit || d.fact("$name") == "",
	}
	for _, member := range d.members(node) {
		if e, gives := p.entity(d.topic, member, id); gives {
			e.Availability = []discovery.Source{stateOf(d.topic)}
			announced.Entities = append(announced.Entities, e)
		}
	}
	if len(announced.Entities) == 0 || !lists(d.fact("$nodes"), node) || !lists(d.fact(node+"/$properties"), id) {
		d.catalog.Remove(d.topic + "/" + path)
		return nil
	}
	return d.catalog.Put(d.topic+"/"+path, announced)
}

// lists reports whether a list with commas has an ID. A list that has not come yet may have any.
func lists(list, id string) bool {
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSuffix(strings.TrimSpace(entry), "[]") == id {
			return true
		}
	}
	return list == ""
}

// members returns the nodes that have the properties of one. That is the node itself, unless it is an array.
func (d spreadDevice) members(node string) []string {
	var first, last uint16
	if _, err := fmt.Sscanf(d.fact(node+"/$array"), "%d-%d", &first, &last); err != nil {
		return []string{node}
	}
	var members []string
	for i := int(first); i <= int(last) && len(members) < maxArrayLength; i++ {
		members = append(members, node+"_"+strconv.Itoa(i))
	}
	return members
}
