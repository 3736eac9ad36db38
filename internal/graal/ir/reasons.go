// This file names the reason in a packed deoptimization code. HotSpot's numbers for most
// reasons differ between JDKs, and a dump does not say which JDK wrote it. So every known
// numbering is tried, and those that contradict the graph are ruled out: by the release of
// Graal, or because a number would mean something that Graal never writes. If the remaining
// numberings disagree, the reason is all their names, as in "Aliasing|TransferToInterpreter".

package ir

import (
	"slices"
	"strings"
)

var (
	// Native Image numbers reasons as JVMCI's enum does.
	nativeReasons = []string{"None", "NullCheckException", "BoundsCheckException", "ClassCastException", "ArrayStoreException",
		"UnreachedCode", "TypeCheckedInliningViolated", "OptimizedTypeCheckViolated", "NotCompiledExceptionHandler", "Unresolved",
		"JavaSubroutineMismatch", "ArithmeticException", "RuntimeConstraint", "LoopLimitCheck", "Aliasing", "TransferToInterpreter"}
	// HotSpot has numbers of its own. Those after these change between JDKs.
	hotSpotReasons = []string{"None", "NullCheckException", "UnreachedCode", "BoundsCheckException", "ClassCastException",
		"ArrayStoreException", "TypeCheckedInliningViolated", "OptimizedTypeCheckViolated"}
)

// numbering gives, for a range of JDKs, the numbers of RuntimeConstraint and Aliasing in
// HotSpot's enum DeoptReason. The other reasons are at fixed distances from those two.
type numbering struct {
	firstJDK, lastJDK    int
	constraint, aliasing int64
}

var numberings = []numbering{
	{8, 8, 12, 20},
	{9, 9, 12, 22},
	{10, 10, 12, 23},
	{11, 12, 13, 24},
	{13, 16, 14, 25},
	{17, 23, 14, 26},
	{24, 24, 14, 25},
	{25, 25, 15, 26},
}

// These are the reasons from numbering.constraint and from numbering.aliasing on. Only C2 gives the empty ones.
var (
	fromConstraint = []string{"RuntimeConstraint", "ArithmeticException", "", "", "LoopLimitCheck"}
	fromAliasing   = []string{"Aliasing", "TransferToInterpreter", "NotCompiledExceptionHandler", "Unresolved", "JavaSubroutineMismatch"}
)

// reason returns what d's number means, or "" if Graal cannot have written d on those JDKs.
func (n numbering) reason(d Deopt) string {
	name := ""
	if i := d.number - n.constraint; i >= 0 && i < int64(len(fromConstraint)) {
		name = fromConstraint[i]
	}
	if i := d.number - n.aliasing; i >= 0 && i < int64(len(fromAliasing)) {
		name = fromAliasing[i]
	}
	if !goTogether(name, d.Action) {
		return ""
	}
	return name
}

// goTogether reports whether Graal ever pairs a reason with an action.
func goTogether(reason, action string) bool {
	switch reason {
	case "ArithmeticException":
		return action != "None"
	case "NotCompiledExceptionHandler":
		return action == "InvalidateRecompile"
	}
	return true
}

// fitsRelease reports whether the Graal that dumped g runs on those JDKs.
func (n numbering) fitsRelease(g *Graph, class string) bool {
	switch {
	case strings.HasPrefix(class, "jdk.graal."): // since 24.0
		return n.lastJDK >= 21
	case !strings.HasPrefix(class, "org.graalvm."):
		return true
	case g.Dumped.Props.Get("speculationLog") != nil: // after 21.2, the last release for JDK 16
		return n.firstJDK == 8 || n.firstJDK == 11 || n.firstJDK == 17
	case g.Dumped.Props.Get("StageFlags") != nil: // later than the copies in JDK 9 and 10
		return n.firstJDK <= 21 && n.firstJDK != 9 && n.firstJDK != 10
	}
	return n.firstJDK <= 21
}

// nameReasons sets the Reason of each deoptimization whose number depends on the JDK.
func (g *Graph) nameReasons(deopts []Deopt) {
	possible := slices.Clone(numberings)
	for _, d := range deopts {
		if d.number != 0 {
			possible = slices.DeleteFunc(possible, func(n numbering) bool {
				return n.reason(d) == "" || !n.fitsRelease(g, d.Node.ClassName())
			})
		}
	}
	for i, d := range deopts {
		if d.number == 0 || len(possible) == 0 {
			continue
		}
		var names []string
		for _, n := range possible {
			if name := n.reason(d); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		deopts[i].Reason = strings.Join(names, "|")
	}
}
