package methodview

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"bgvfs/cache"
	"bgvfs/fs/internal/ahead"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/asm"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/names"
)

// Caches keep what outlasts an Index. They are shared by all scopes of a mount.
type Caches struct {
	cache   *cache.Cache
	files   view.Files
	surveys *cache.Table[phasesKey, *survey]
}

// NewCaches returns empty caches.
func NewCaches(c *cache.Cache, files view.Files) *Caches {
	return &Caches{c, files.ForNewOwner(), cache.NewTable[phasesKey, *survey](c)}
}

// Index holds the compilations of a scope at one time, named and numbered.
type Index struct {
	Run *run.Run
	// Dumps are those of the scope, of any format.
	Dumps []*view.Mounted

	caches  *Caches
	holders map[*run.Source]*view.Mounted
	names   []string             // of the methods' directories, sorted
	methods map[string][]*listed // by those names
	all     []*listed            // in the order of those names
	walk    []*listed            // those that have directories, as a recursive tool meets them
	byKey   map[key]*listed
	aliases func() aliases

	installed *cache.Table[struct{}, []installed]
	listings  *cache.Table[uint64, *asm.Listing]
	progress  ahead.Progress // of a reader, along walk
}

// key tells a compilation from all others for as long as the mount lasts. It stays
// the same while the compilation's dump grows.
type key struct {
	source     uint64
	firstGraph int
}

// listed is a compilation in an index.
type listed struct {
	*run.Compilation
	index    *Index
	key      key
	number   int // is the name of its directory, or 0 if it has none as its VM has no dumps
	position int // in the index's walk
}

// NewIndex returns the index of the run of some dumps. holders has the dump of every graph in that run.
func NewIndex(r *run.Run, dumps []*view.Mounted, holders map[*run.Source]*view.Mounted, caches *Caches) *Index {
	x := &Index{
		Run: r, Dumps: dumps, caches: caches, holders: holders,
		methods:   map[string][]*listed{},
		byKey:     make(map[key]*listed, len(r.Compilations)),
		installed: cache.NewTable[struct{}, []installed](caches.cache),
		listings:  cache.NewTable[uint64, *asm.Listing](caches.cache),
	}
	for _, c := range run.InOrder(r.Compilations) {
		first := c.Graphs[0]
		name := dirName(c.Name)
		m := &listed{Compilation: c, index: x, key: key{first.Source.Serial(), first.Number}}
		m.number = len(x.methods[name]) + 1
		x.methods[name] = append(x.methods[name], m)
		x.byKey[m.key] = m
	}
	for _, c := range r.Logged {
		name := dirName(c.Name)
		x.methods[name] = append(x.methods[name], &listed{Compilation: c, index: x})
	}
	x.aliases = sync.OnceValue(x.findAliases)
	x.names = slices.Sorted(maps.Keys(x.methods))
	for _, name := range x.names {
		x.all = append(x.all, x.methods[name]...)
	}
	x.walk = withDirectories(x.all)
	for position, m := range x.walk {
		m.position = position
	}
	return x
}

func withDirectories(all []*listed) []*listed { return lists.Where(all, (*listed).IsDumped) }

// dirName returns the name of a method's directory. The name is never empty or hidden, cannot
// be taken for an option, and is not that of at/.
func dirName(method string) string {
	name := names.Slug(method)
	// A slug is cut at the end, so the methods of a class with a long name would all share one.
	if dot := strings.LastIndexByte(method, '.'); dot >= 0 {
		own := names.Slug(method[dot:])
		if !strings.HasSuffix(name, own) {
			name = names.Slug(method[:dot]) + own
		}
	}
	if name == "" || name[0] == '.' || name[0] == '-' || name == atName {
		return "_" + name
	}
	return name
}
