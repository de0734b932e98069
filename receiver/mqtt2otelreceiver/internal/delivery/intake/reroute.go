package intake

import "slices"

// Reroute has the buffer follow a change of the rules. route returns an index of names,
// or a negative one for a message that is only to be acknowledged, as those of other shards are.
// A consumer whose name stays keeps its messages and its counts. Only the goroutine that takes may call it.
func (b *Buffer) Reroute(names []string, route func(topic string) (int, bool), order Order) {
	b.mu.Lock()
	defer b.mu.Unlock()
	consumers := slices.Clone(b.drops.all())
	isWanted := map[string]bool{}
	for _, name := range names {
		isWanted[name] = true
	}
	byName := map[string]int{}
	// The place of a consumer that is gone is used again once its last message is, so that edits do not add up.
	var free []int
	for i, consumer := range consumers {
		byName[consumer.name] = i
		consumer.retired.Store(!isWanted[consumer.name])
		if !isWanted[consumer.name] && b.held[i] == 0 {
			free = append(free, i)
		}
	}
	places := make([]int, len(names))
	for i, name := range names {
		place, known := byName[name]
		switch {
		case known:
		case len(free) > 0:
			place = free[0]
			free = free[1:]
			consumers[place] = &consumerDrops{name: name}
		default:
			place = len(consumers)
			consumers = append(consumers, &consumerDrops{name: name})
		}
		byName[name] = place
		places[i] = place
	}
	b.addLanes(len(consumers))
	b.drops.consumers.Store(&consumers)
	b.sequence.order = order
	b.route = func(topic string) (int, bool) {
		index, ok := route(topic)
		if !ok || index < 0 {
			return NoConsumer, ok
		}
		return places[index], true
	}
}

// addLanes makes room for that many consumers in all.
func (b *Buffer) addLanes(consumers int) {
	for len(b.qos0) < consumers {
		b.qos0 = append(b.qos0, &lane{})
		b.held = append(b.held, 0)
	}
}
