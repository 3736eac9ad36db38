package ir

import (
	"regexp"
	"strings"
)

// Unit is what the title of a dump's outermost group says was compiled.
type Unit struct {
	// ID is the VM's number for the compilation. Truffle's titles have none.
	ID string
	// Name is a Java method, or a guest function with "_" for each space.
	Name  string
	OSR   bool
	Guest bool
}

var (
	// As in "39:Shop.checkout(int[], int)", "111%:W.sum(int[])" and "HotSpotCompilation-763:…".
	javaTitle = regexp.MustCompile(`^(?:\w+?(OSR)?Compilation-)?(\d+)(%)?:(.*)$`)
	// As in "Truffle::fib", "TruffleAST::fib", "TruffleIR::fib()" and "TruffleIR.Tier2.fib()".
	guestTitle = regexp.MustCompile(`^Truffle(?:IR|AST)?(?:::|\.)(?:Tier\d(?:::|\.))?(.*?)(?:\(\))?$`)
	// As in "HotSpotOSRCompilation-111[W.sum(int[])@4]", which also starts the name of a dump's file.
	identifier  = regexp.MustCompile(`^\w*Compilation-(\d+)\[`)
	osrBytecode = regexp.MustCompile(`(@\d+)\]$`)
	// The serial number and address of a hidden class, an identity hash, and the number of a split.
	lambdaNumber = regexp.MustCompile(`\$\$Lambda\$(?:\d+|[0-9a-f]{20,})`)
	perRun       = regexp.MustCompile(`[/._]0x[0-9a-f]{6,}\b|/\d{5,}\b|(?:@|_at_)[0-9a-f]{5,8}\b`)
	splitNumber  = regexp.MustCompile(`<split-[0-9a-f]+>`)
)

// UnitOf reads a group's title. One of an unknown form is all name.
func UnitOf(title string) Unit {
	if parts := javaTitle.FindStringSubmatch(title); parts != nil {
		return Unit{ID: parts[2], Name: parts[4], OSR: parts[1] != "" || parts[3] != ""}
	}
	if parts := guestTitle.FindStringSubmatch(title); parts != nil {
		return Unit{Name: strings.ReplaceAll(parts[1], " ", "_"), Guest: true}
	}
	return Unit{Name: title}
}

// Method returns the unit's name without what differs between runs. For OSR it
// ends in the bytecode index of the loop, which one of the unit's graphs may tell.
func (u Unit) Method(sample *Graph) string {
	method := lambdaNumber.ReplaceAllLiteralString(u.Name, "$$Lambda")
	method = perRun.ReplaceAllLiteralString(method, "")
	method = splitNumber.ReplaceAllLiteralString(method, "<split>")
	if !u.OSR {
		return method
	}
	method += " OSR"
	if parts := osrBytecode.FindStringSubmatch(sample.Identifier()); parts != nil {
		method += parts[1]
	}
	return method
}

// Identifier returns what the compiler calls the compilation that g is of, or "".
func (g *Graph) Identifier() string { return g.Dumped.Props.Text("compilationIdentifier") }

// IDWithin returns the compilation's number in an identifier or in the name of a dump's file, or "".
func IDWithin(name string) string {
	if parts := identifier.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}
