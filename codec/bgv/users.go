package bgv

// Batch returns the number of the batch that holds graph n, and the set that has only
// that graph, for use with [Archive.Users].
func (c *Catalogue) Batch(n int) (batch int, set uint64) {
	return c.graphs[n].batch, 1 << c.graphs[n].bit
}

// Users returns the set of a batch's graphs that use any pool object for which test
// returns true. The object may be used as a key, a value or a node's class. Users
// decodes no graph.
func (a *Archive) Users(batch int, test func(Value) bool) (set uint64, err error) {
	uses, err := a.usesOf(batch)
	if err != nil {
		return 0, err
	}
	ids := make([]int, len(uses))
	for i, use := range uses {
		ids[i] = use.id
	}
	entries, err := a.definitions.entries(ids, nil)
	for i, e := range entries {
		if uses[i].records&^set != 0 && test(e.self) {
			set |= uses[i].records
		}
	}
	return set, err
}
