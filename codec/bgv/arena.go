package bgv

// arena hands out small slices of a few large allocations, so that decoding a graph
// does not allocate for each node.
type arena[T any] struct {
	chunk []T
	used  int
}

// carve returns n elements, which may hold old values after a recycle.
func (a *arena[T]) carve(n int) []T {
	if n > len(a.chunk)-a.used {
		a.chunk = make([]T, max(n, len(a.chunk)*3/2, 16))
		a.used = 0
	}
	a.used += n
	return a.chunk[a.used-n : a.used : a.used]
}

type arenas struct {
	nodes arena[Node]
	props arena[Prop]
	ports arena[[]int32]
	ids   arena[int32]
}

// recycle makes the arenas' memory available again. All graphs decoded with it become
// invalid.
func (a *arenas) recycle() { a.nodes.used, a.props.used, a.ports.used, a.ids.used = 0, 0, 0, 0 }
