// This file decides which compilations are of one method, within a VM and across VMs. A name does
// not tell that: a bridge has the name and the parameters of the method that it calls, the lambdas
// of a class differ only in numbers that change from run to run, and guest functions may share a name.

package run

import (
	"cmp"
	"context"
	"slices"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// Identity tells a method from the other methods of its VM. A part is "" if no file tells it, and may
// be so if the method has no namesake.
type Identity struct {
	// name is that in the dump's title, with the number of a hidden class, a hash or a split.
	name string
	// Signature is the JVM's descriptor of a Java method, or where the source of a guest function starts.
	Signature string
	// Target is Truffle's id for a guest function.
	Target string
}

// identify completes the identities that the logs have given. It reads a graph only of a compilation
// that has a namesake.
func identify(ctx context.Context, all []*Compilation) {
	for name, namesakes := range lists.Group(all, func(c *Compilation) string { return c.Unit.Key() }) {
		for _, c := range namesakes {
			c.Identity.name = name
			if len(namesakes) > 1 {
				c.Identity.Signature = c.signature(ctx)
			}
		}
		fillIn(namesakes, func(i *Identity) *string { return &i.Target })
		fillIn(namesakes, func(i *Identity) *string { return &i.Signature })
	}
}

// fillIn gives a part of an identity to the compilations that lack it, if all that agree with them
// in the other parts have the same.
func fillIn(all []*Compilation, part func(*Identity) *string) {
	otherParts := func(c *Compilation) Identity {
		identity := c.Identity
		*part(&identity) = ""
		return identity
	}
	for _, alike := range lists.Group(all, otherParts) {
		known := lists.Without(alike, func(c *Compilation) bool { return *part(&c.Identity) == "" })
		known = lists.DistinctBy(known, func(c *Compilation) Identity { return c.Identity })
		if len(known) != 1 {
			continue
		}
		for _, c := range alike {
			c.Identity = known[0].Identity
		}
	}
}

func (c *Compilation) signature(ctx context.Context) string {
	// Truffle's log has only the line of a function, and its tree also has the column.
	if c.Identity.Signature != "" && !c.Unit.Guest {
		return c.Identity.Signature
	}
	return cmp.Or(c.marks(ctx).Signature, c.Identity.Signature)
}

// marks reads the AST of a guest function, or the first filled graph of a Java method.
func (c *Compilation) marks(ctx context.Context) ir.Marks {
	if !c.Unit.Guest {
		return lists.Find(c.Phases, func(g Graph) bool { return g.Nodes() > 1 }).marks(ctx)
	}
	trees := lists.Where(c.Graphs, func(g Graph) bool {
		kind, _ := g.Contents.Kind(ctx, g.Number)
		return kind == ir.AST
	})
	// Some releases also dump the AST of each inlined function, in any order, with its name as the title.
	if own := lists.Where(trees, func(g Graph) bool { return ir.Unit{Name: g.Title()}.Key() == c.Unit.Key() }); len(own) > 0 {
		trees = own
	}
	if found := slices.Compact(lists.Map(trees, func(g Graph) ir.Marks { return g.marks(ctx) })); len(found) == 1 {
		return found[0]
	}
	return ir.Marks{}
}

// marks is empty for the zero Graph, and for one that cannot be decoded.
func (g Graph) marks(ctx context.Context) ir.Marks {
	if g.Source == nil {
		return ir.Marks{}
	}
	marks, _ := g.Source.marks.GetContext(ctx, g.Number, func(ctx context.Context) (ir.Marks, int, error) {
		decoded, err := g.Load(ctx)
		if err != nil {
			return ir.Marks{}, 0, err
		}
		marks := decoded.Marks()
		return marks, len(marks.Signature) + len(marks.LambdaBody), nil
	})
	return marks
}

// mark returns what tells the method from its namesakes in words that hold in any run, or "".
func (c *Compilation) mark(ctx context.Context) string {
	if c.Unit.IsOfHiddenClass() {
		return c.marks(ctx).LambdaBody
	}
	return c.signature(ctx)
}

// MethodKey is equal for the compilations of one method that have the same entry.
type MethodKey struct {
	name, entry string
	// Either these two are set, or the key holds across VMs.
	vm       *VM
	identity Identity
	mark     string
}

// MethodInVM returns the key of the compilation's method, which no compilation of another VM has.
func (c *Compilation) MethodInVM() MethodKey {
	return MethodKey{name: c.Method, entry: c.Entry, vm: c.VM, identity: c.Identity}
}

func (c *Compilation) nameKey() MethodKey { return MethodKey{name: c.Method, entry: c.Entry} }

// Methods returns the key of each compilation's method. The methods of two VMs share a key only if
// they are known to be the same. It reads graphs only if there are several VMs.
func Methods(ctx context.Context, all []*Compilation) (map[*Compilation]MethodKey, error) {
	keys := make(map[*Compilation]MethodKey, len(all))
	for _, namesakes := range lists.Group(all, (*Compilation).nameKey) {
		shared := keysAcrossVMs(ctx, lists.DistinctBy(namesakes, (*Compilation).MethodInVM))
		for _, c := range namesakes {
			keys[c] = cmp.Or(shared[c.MethodInVM()], c.MethodInVM())
		}
	}
	return keys, ctx.Err()
}

// keysAcrossVMs takes a compilation of each method that has a certain name in some VM. It returns a key
// for each of those methods that can be recognised in another VM.
func keysAcrossVMs(ctx context.Context, methods []*Compilation) map[MethodKey]MethodKey {
	byVM := lists.Group(methods, func(c *Compilation) *VM { return c.VM })
	if len(byVM) == 1 {
		return nil
	}
	// The source of a guest function moves when its file is edited, and not every dump tells a descriptor.
	isNameEnough := len(methods) == len(byVM) && slices.ContainsFunc(methods, func(c *Compilation) bool {
		return c.Unit.Guest || !c.Unit.IsOfHiddenClass() && c.mark(ctx) == ""
	})
	shared := map[MethodKey]MethodKey{}
	for _, ofVM := range byVM {
		for mark, marked := range lists.Group(ofVM, func(c *Compilation) string { return c.mark(ctx) }) {
			key := marked[0].nameKey()
			if !isNameEnough {
				key.mark = mark
			}
			if isNameEnough || mark != "" && len(marked) == 1 {
				shared[marked[0].MethodInVM()] = key
			}
		}
	}
	return shared
}
