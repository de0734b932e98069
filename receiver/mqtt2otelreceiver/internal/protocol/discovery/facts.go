package discovery

import "strings"

// Facts are for a protocol that spreads one announcement over many topics. The catalog bounds and saves them.
// A group is the topic of a device, and a key the rest of a fact's topic.

// factSize is the memory of a fact beside its texts.
const factSize = 100

// Facts returns those of a group, which the caller must not change.
func (c *Catalog) Facts(group string) map[string]string { return c.facts[group] }

// SetFact removes the fact if the text is empty.
func (c *Catalog) SetFact(group, key, text string) error {
	old := c.facts[group][key]
	if text == old {
		return nil
	}
	if !c.makeRoom(sizeOfFact(group, key, text) - sizeOfFact(group, key, old)) {
		return errFull
	}
	c.storeFact(group, key, text)
	return nil
}

func (c *Catalog) storeFact(group, key, text string) {
	facts := c.facts[group]
	c.memory += sizeOfFact(group, key, text) - sizeOfFact(group, key, facts[key])
	c.unsaved.Note(factKey(group, key))
	if text == "" {
		delete(facts, key)
		if len(facts) == 0 {
			delete(c.facts, group)
		}
		return
	}
	if facts == nil {
		facts = map[string]string{}
		c.facts[strings.Clone(group)] = facts
	}
	facts[strings.Clone(key)] = strings.Clone(text)
}

func sizeOfFact(group, key, text string) int {
	if text == "" {
		return 0
	}
	return factSize + len(group) + len(key) + len(text)
}
