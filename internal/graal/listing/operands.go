package listing

import (
	"strconv"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
	"bgvfs/internal/memo"
)

// writer turns nodes into code, and collects the other nodes that this code names.
type writer struct {
	graph  *ir.Graph
	blocks []*Block // by the index of a basic block

	names   []string                             // by a node's place; empty until it is first an operand
	needed  []bool                               // by a node's place
	pending []*ir.Node                           // needed, and not yet written
	numbers memo.Map[*ir.Node, map[*ir.Node]int] // of the objects of each commit

	namesakes map[string]bool // nil until hasNamesake is called
}

func newWriter(g *ir.Graph) *writer {
	return &writer{graph: g, names: make([]string, len(g.Nodes)), needed: make([]bool, len(g.Nodes))}
}

func id(n *ir.Node) string { return "v" + strconv.Itoa(int(n.ID)) }

// need makes sure that n gets a line, and returns the name by which other lines refer to it.
func (w *writer) need(n *ir.Node) string {
	if !w.needed[n.Place] {
		w.needed[n.Place] = true
		w.pending = append(w.pending, n)
	}
	return id(n)
}

// operand returns how a line refers to a value.
func (w *writer) operand(n *ir.Node) string {
	if n == nil {
		return "?"
	}
	if name := w.names[n.Place]; name != "" {
		return name
	}
	w.names[n.Place] = "?" // ends a cycle of aliases
	w.names[n.Place] = w.name(n)
	return w.names[n.Place]
}

func (w *writer) name(n *ir.Node) string {
	switch {
	case n.Aliased() != nil:
		return w.operand(n.Aliased())
	case n.IsConstant():
		return constant(n)
	case n.IsVirtual():
		return "Virtual(" + typeName(n.Type()) + ")"
	case n.IsCommittedObject() && n.Input("commit") != nil:
		return w.need(n.Input("commit")) + w.objectNumber(n.Input("commit"), n.Input("virtualObject"))
	case n.IsPlumbing() && n.IsFixed() && w.blocks != nil:
		return w.blockName(n.Block())
	}
	return w.need(n)
}

func (w *writer) input(n *ir.Node, port string) string { return w.operand(n.Input(port)) }

func (w *writer) inputs(n *ir.Node, port string) string {
	return strings.Join(lists.Map(n.InputList(port), w.operand), ", ")
}

func (w *writer) blockName(b *ir.Block) string {
	if b == nil || w.blocks[b.Index].Flow == nil {
		return "?"
	}
	return w.blocks[b.Index].Name()
}

// address writes a place in memory as base, index and offset.
func (w *writer) address(n *ir.Node) string {
	var terms []string
	switch notationOf(n).form {
	case offsetAddress:
		terms = []string{w.input(n, "base"), w.input(n, "offset")}
	case machineAddress:
		if n.Input("base") != nil {
			terms = append(terms, w.input(n, "base"))
		}
		if n.Input("index") != nil {
			terms = append(terms, w.input(n, "index")+scale(n))
		}
		terms = append(terms, literal(n.Text("displacement"), maxName))
	default:
		terms = []string{w.operand(n)}
	}
	sum := terms[0]
	for _, term := range terms[1:] {
		if magnitude, negative := strings.CutPrefix(term, "-"); negative {
			sum += " - " + magnitude
		} else if term != "0" && term != "" {
			sum += " + " + term
		}
	}
	return "[" + sum + "]"
}

// scale returns a suffix such as "*4" for an address's index. Releases spell that factor S4,
// Times4 or 4.
func scale(address *ir.Node) string {
	factor := strings.TrimLeft(address.Text("stride", "scale", "scaleFactor"), "STimes")
	if factor == "" || factor == "1" {
		return ""
	}
	return "*" + literal(factor, maxName)
}

// namedInputs writes the inputs that carry values, each with its port.
func (w *writer) namedInputs(n *ir.Node) string {
	var all []string
	for _, port := range n.Class.Inputs {
		if port.Type != nil {
			switch port.Type.Text() {
			case "State", "Memory", "Guard", "Anchor":
				continue
			}
		}
		name := literal(port.Name, maxName) + ": "
		switch first := n.Input(port.Name); {
		case port.Name == "ends" || first.IsState() || first.IsMonitorID() || first == nil && len(n.InputList(port.Name)) <= 1:
		case port.List:
			all = append(all, name+"["+w.inputs(n, port.Name)+"]")
		case first.IsAddress() && port.Name == "address":
			all = append(all, w.address(first))
		default:
			all = append(all, name+w.operand(first))
		}
	}
	return strings.Join(all, ", ")
}

// This part finds the methods and fields of a graph that a line would give the same short name.
// Only their lines get a remark that tells them apart, so that all other lines stay short.

// hasNamesake reports whether the graph also uses an overload of a method, or a field of the same
// name in another class. The name is given in full, as the dump has it.
func (w *writer) hasNamesake(fullName string) bool {
	if w.namesakes == nil {
		w.namesakes = findNamesakes(w.graph)
	}
	return w.namesakes[fullName]
}

func findNamesakes(g *ir.Graph) map[string]bool {
	namesakes := map[string]bool{}
	firstByName := map[string]string{}
	for _, n := range g.Nodes {
		var fullName, name string
		switch {
		case n.IsCallTarget():
			fullName = n.Text("targetMethod")
			name, _, _ = strings.Cut(fullName, "(")
		case notationOf(n).form == fieldAccess:
			fullName = n.Text("field")
			name = fullName[strings.LastIndexByte(fullName, '.')+1:]
		default:
			continue
		}
		if first, seen := firstByName[name]; !seen {
			firstByName[name] = fullName
		} else if first != fullName {
			namesakes[first] = true
			namesakes[fullName] = true
		}
	}
	return namesakes
}
