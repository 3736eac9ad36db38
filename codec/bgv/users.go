package bgv

// Batch returns the batch that graph n is in, and its place in the sets of that batch.
func (c *Catalogue) Batch(n int) (batch int, set uint64) {
	return c.graphs[n].batch, 1 << c.graphs[n].bit
}

// Users returns the set of a batch's graphs that use a pool object which passes
// a test, be it as a key, a value or a node's class. It decodes no graph.
func (a *Archive) Users(batch int, test func(Value) bool) (set uint64, err error) {
	uses, err := a.uses.Get(batch, func() ([]poolUse, int, error) { return a.loadUses(batch) })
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
