package sparkplug

// journal lists the records that have changed since they were last saved.
// A record that comes and goes between two saves leaves no trace, so the journal stays bounded if nothing is ever saved.
type journal struct {
	// changed is true for a record of which an earlier version may have been saved.
	changed map[recordKey]bool
}

func (j *journal) add(key recordKey) { j.note(key, false) }

func (j *journal) update(key recordKey) { j.note(key, true) }

func (j *journal) remove(key recordKey) {
	wasSaved, isListed := j.changed[key]
	if isListed && !wasSaved {
		delete(j.changed, key)
		return
	}
	j.note(key, true)
}

func (j *journal) note(key recordKey, wasSaved bool) {
	if _, isListed := j.changed[key]; isListed {
		return
	}
	// The names may be pieces of a message, all of which the journal would keep in memory.
	key.id = key.id.clone()
	j.changed[key] = wasSaved
}

// markSaved notes that every record was saved, in some other way than through the journal.
func (j *journal) markSaved() {
	for key := range j.changed {
		j.changed[key] = true
	}
}
