package bgv

import (
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// Every dump of a run defines the same few hundred keys, ports, constants and classes again. Making them
// anew would be a quarter of all that a pass over the run allocates. So the parsers of all archives,
// which never write to an entry, share those that they have made lately.

var (
	recentStrings recent[String, *String]
	recentClasses recent[Class, *Class]
)

// maxRecentText bounds the memory that the tables hold.
const maxRecentText = 128

// recent is a table of objects by the hashes of their texts. It is safe for concurrent use.
type recent[T any, P interface {
	*T
	Object
}] [1 << 13]atomic.Pointer[T]

// get returns the object with a text of at most maxRecentText bytes, and creates it unless the table has it.
func (r *recent[T, P]) get(text []byte, create func(text string) P) P {
	// A text has two slots, or two frequent texts with one hash would keep replacing each other.
	first := xxh3.Hash(text) % uint64(len(r))
	for _, slot := range [...]uint64{first, first ^ 1} {
		if known := P(r[slot].Load()); known != nil && known.Text() == string(text) {
			return known
		}
	}
	created := create(string(text))
	r[first^1].Store(r[first].Swap(created))
	return created
}

// newPlainClass returns a sealed class that is no enum.
func newPlainClass(name string) *Class {
	class := &Class{Name: name}
	_ = new(sealer).seal(class) // It fails only for a huge name.
	return class
}
