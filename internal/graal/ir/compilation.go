package ir

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/lists"

	"bgvfs/internal/text/java"
)

// Unit is what the title of a dump's outermost group says was compiled.
type Unit struct {
	// ID is the VM's number for the compilation. Truffle's titles have none.
	ID string
	// Name is a Java method, or a guest function. The title of a guest function's IR has "_"
	// for each space and dot, which [Unit.Respelt] undoes.
	Name  string
	OSR   bool
	Guest bool
	// Tier is Truffle's tier, or 0 if the title has none.
	Tier int
}

var (
	// As in "39:Shop.checkout(int[], int)", "111%:W.sum(int[])" and "HotSpotCompilation-763:…".
	javaTitle = regexp.MustCompile(`^(?:\w+?(OSR)?Compilation-)?(\d+)(%)?:(.*)$`)
	// As in "Truffle::fib", "TruffleAST::fib", "TruffleIR::fib()" and "TruffleIR.Tier2.fib()".
	guestTitle = regexp.MustCompile(`^Truffle(?:IR|AST)?(?:::|\.)(?:Tier(\d)(?:::|\.))?(.*?)(?:\(\))?$`)
	// As in "HotSpotOSRCompilation-111[W.sum(int[])@4]", which also starts the name of a dump's file.
	identifier = regexp.MustCompile(`^\w*Compilation-(\d+)\[`)
	// The same, in parts: whether it is Truffle's, whether it is OSR, the id and the name.
	wholeIdentifier = regexp.MustCompile(`(?s)^(Truffle)?\w*?(OSR)?Compilation-(\d+)\[(.*)\]$`)
	// As in "StructuredGraph:184{root total, HotSpotMethod<OptimizedCallTarget.profiledPERoot(Object[])>}".
	namedGraph  = regexp.MustCompile(`(?s)^StructuredGraph:\d+\{(.*), \w+<.*>\}$`)
	osrBytecode = regexp.MustCompile(`@(\d+)\]$`)
	// Truffle ends the name of a loop in "<OSR>", and that of a bytecode loop in "<OSR@12>".
	guestOSR = regexp.MustCompile(`<OSR(?:@(\d+))?>$`)
	// The serial number and address of a hidden class, an identity hash, and the number of a split.
	lambdaNumber = regexp.MustCompile(`\$\$Lambda\$(?:\d+|[0-9a-f]{20,})`)
	perRun       = regexp.MustCompile(`[/._]0x[0-9a-f]{6,}\b|/\d{5,}\b|(?:@|[_ ]at[_ ])[0-9a-f]{5,8}\b`)
	splitNumber  = regexp.MustCompile(`<split-[0-9a-f]+>`)
)

// UnitOf reads a group's title. One of an unknown form is all name.
func UnitOf(title string) Unit {
	if parts := javaTitle.FindStringSubmatch(title); parts != nil {
		return Unit{ID: parts[2], Name: parts[4], OSR: parts[1] != "" || parts[3] != ""}
	}
	if parts := guestTitle.FindStringSubmatch(title); parts != nil {
		tier, _ := strconv.Atoi(parts[1])
		return Unit{Name: parts[2], Guest: true, Tier: tier}
	}
	return Unit{Name: title}
}

// Unit returns the unit that the graph's identifier names, if the graph has an identifier.
func (g *Graph) Unit() (Unit, bool) {
	parts := wholeIdentifier.FindStringSubmatch(g.Identifier())
	if parts == nil {
		return Unit{}, false
	}
	unit := Unit{ID: parts[3], Name: parts[4], OSR: parts[2] != "", Guest: parts[1] != ""}
	if unit.OSR {
		unit.Name, _, _ = strings.Cut(unit.Name, "@")
	}
	return unit, true
}

var asInTitle = strings.NewReplacer(" ", "_", ".", "_")

// Key returns a name that is equal for all spellings of a guest function.
func (u Unit) Key() string { return asInTitle.Replace(u.Name) }

// Respelt returns the unit with the guest function's own spelling of its name, if the sample tells it.
func (u Unit) Respelt(sample *Graph) Unit {
	identified, _ := sample.Unit()
	names := []string{identified.Name}
	if parts := namedGraph.FindStringSubmatch(sample.Dumped.Props.Text("graph")); parts != nil {
		names = append(names, parts[1])
	}
	for _, name := range names {
		if u.Guest && asInTitle.Replace(name) == u.Key() {
			u.Name = name
		}
	}
	return u
}

// Method returns the unit's name without what differs between runs. For OSR it
// ends in the bytecode index of the loop, which one of the unit's graphs may tell.
func (u Unit) Method(sample *Graph) string {
	method := WithoutRunDetails(u.Name)
	switch entry := u.Entry(sample); {
	case !u.OSR:
		return method
	case entry == unknownLoop:
		return method + " OSR"
	default:
		return method + " OSR@" + entry
	}
}

// ShortName returns the class and method without the signature, or the guest function
// without an OSR mark. It has nothing that differs between runs.
func (u Unit) ShortName() string {
	name := WithoutRunDetails(u.Name)
	if u.Guest {
		return guestOSR.ReplaceAllLiteralString(name, "")
	}
	name, _, _ = strings.Cut(name, "(")
	return name
}

// IsOfHiddenClass reports whether the unit is a method of a class that the VM numbers, such as a lambda's.
func (u Unit) IsOfHiddenClass() bool { return !u.Guest && WithoutRunDetails(u.Name) != u.Name }

// unknownLoop is the entry of an OSR compilation whose bytecode index is not known.
const unknownLoop = "osr"

// Entry returns "" for a method's normal entry. For OSR it returns the bytecode index
// of the loop, or "osr" if neither the name nor the sample tells the index.
func (u Unit) Entry(sample *Graph) string {
	var parts []string
	switch {
	case u.OSR:
		parts = osrBytecode.FindStringSubmatch(sample.Identifier())
	case u.Guest && guestOSR.MatchString(u.Name):
		parts = guestOSR.FindStringSubmatch(u.Name)
	default:
		return ""
	}
	if parts == nil || parts[1] == "" {
		return unknownLoop
	}
	return parts[1]
}

// WithoutRunDetails drops from a name the numbers that differ between runs.
func WithoutRunDetails(name string) string {
	name = lambdaNumber.ReplaceAllLiteralString(name, "$$Lambda")
	name = perRun.ReplaceAllLiteralString(name, "")
	return splitNumber.ReplaceAllLiteralString(name, "<split>")
}

// BriefName drops from a name its packages, and the numbers that differ between runs.
func BriefName(name string) string { return java.WithoutPackages(WithoutRunDetails(name)) }

// Identifier returns what the compiler calls the compilation that g is of, or "".
func (g *Graph) Identifier() string { return g.Dumped.Props.Text("compilationIdentifier") }

// Marks tell a compiled method from its namesakes, in words that hold in any run. What is not known is "".
type Marks struct {
	// Signature is the JVM's descriptor of a Java method, or where a guest function starts, as in "a.py:2:5".
	Signature string
	// LambdaBody has the methods that the class of a lambda calls.
	LambdaBody string
}

var sourceSection = regexp.MustCompile(`^SourceSection\(source=(.*?) \[(\d+:\d+) `)

// Marks reads an early graph of a Java method, or the AST of a guest function.
func (g *Graph) Marks() (marks Marks) {
	if g.Kind() == AST {
		if parts := sourceSection.FindStringSubmatch(g.Nodes[0].Text("field.sourceSection", "sourceSection")); parts != nil {
			marks.Signature = parts[1] + ":" + parts[2]
		}
		return marks
	}
	outermost := lists.Find(g.Nodes, func(n *Node) bool { return n.Is("FrameState") && n.Input("outerFrameState") == nil })
	if outermost == nil {
		return marks
	}
	if method, ok := outermost.Props.Get("code").(*bgv.Method); ok {
		marks.Signature = method.Signature.Descriptor()
		if strings.Contains(method.Class.Name, "$$Lambda") {
			marks.LambdaBody = g.calledByRoot()
		}
	}
	return marks
}

// calledByRoot returns the methods that the compiled method calls or has inlined, without their own callees.
func (g *Graph) calledByRoot() string {
	called := map[string]bool{}
	for _, n := range g.Nodes {
		if n.IsCall() && n.Input("stateAfter").Input("outerFrameState") == nil {
			called[n.Call().Target] = true
		}
		for frame := n.Position(); frame != nil && frame.Caller != nil; frame = frame.Caller {
			if frame.Caller.Caller == nil && frame.Method != nil {
				called[frame.Method.Text()] = true
			}
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(called)), " ")
}

// IDWithin returns the compilation's number in an identifier or in the name of a dump's file, or "".
func IDWithin(name string) string {
	if parts := identifier.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}

// IsTruffle reports whether g is the compilation of a guest function, whose Java root takes
// its arguments as an array.
func (g *Graph) IsTruffle() bool {
	if strings.Contains(g.Dumped.Props.Text("scope"), ".Truffle") {
		return true
	}
	return strings.Contains(g.Identifier(), "Truffle") || slices.ContainsFunc(g.Nodes, func(n *Node) bool {
		return n.IsParameter() && strings.Contains(n.Text("stamp"), "OptimizedCallTarget")
	})
}

// TruffleTier returns the tier of a guest function's graph, or 0 if the graph does not show it.
//
// Code of the first tier counts its calls, and then calls Truffle to ask for the last tier.
// A graph without that call may still be of the first tier, because no other tier follows
// with engine.Mode=latency. The graph is therefore of tier 2 only if it has also passed a
// stage that the first tier's economy configuration leaves out.
func (g *Graph) TruffleTier() int {
	for _, call := range g.Calls() {
		if strings.Contains(call.Target, "OptimizedCallTarget.lastTierCompile(") ||
			strings.Contains(call.Target, "OptimizedCallTarget.firstTierCall(") {
			return 1
		}
	}
	stages := g.Dumped.Props.Text("StageFlags")
	if strings.Contains(stages, "FINAL_PARTIAL_ESCAPE") || strings.Contains(stages, "FLOATING_READS") {
		return 2
	}
	return 0
}

// IsGuestRoot reports whether a Java method is one through which Truffle enters a guest function. The
// VM takes every guest compilation for one of such a method.
func IsGuestRoot(method string) bool { return strings.Contains(method, "CallTarget.") }

// HasTitleOfFailure reports whether the unit has a title that Graal gives to the parts of a failure.
// Such a title does not name what was compiled.
func (u Unit) HasTitleOfFailure() bool {
	return u.ID == "" && (u.Name == "Original failure" || strings.HasSuffix(u.Name, ".OptimizedCallTarget.profiledPERoot(Object[])"))
}
