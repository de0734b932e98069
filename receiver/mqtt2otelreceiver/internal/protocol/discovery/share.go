package discovery

import "slices"

const (
	maxSharedTexts      = 4096
	maxSharedTextLength = 256
)

// sharedTexts lets announcements share the memory of what they have in common, which is most of their text.
type sharedTexts map[string]string

func (s *sharedTexts) share(a *announcement) {
	d := &a.Device
	s.replace(&d.ID, &d.Name, &d.Area, &d.Manufacturer, &d.Model, &d.Version)
	// The entities of a device nearly always have the same availability.
	var common []Source
	if first := a.device.announcements[0]; len(first.Entities) > 0 {
		common = first.Entities[0].Availability
	}
	for i := range a.Entities {
		e := &a.Entities[i]
		s.replace(&e.ID, &e.Name, &e.Component, &e.Category)
		if slices.Equal(e.Availability, common) {
			e.Availability = common
		}
		for j := range e.Values {
			v := &e.Values[j]
			s.replace(&v.Metric.Name, &v.Metric.Unit, &v.Class, &v.Source.Format.Template)
		}
	}
}

// replace points each text to an equal one that was seen before.
func (s *sharedTexts) replace(texts ...*string) {
	if *s == nil || len(*s) > maxSharedTexts {
		*s = sharedTexts{}
	}
	for _, text := range texts {
		if earlier, isKnown := (*s)[*text]; isKnown {
			*text = earlier
		} else if len(*text) <= maxSharedTextLength {
			(*s)[*text] = *text
		}
	}
}
