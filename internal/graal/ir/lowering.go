// This file says in which graphs of a compilation a class or a key occurs. Graal replaces what a
// method does by simpler nodes in several steps, so a name that one graph lacks may only have
// become another.

package ir

import (
	"slices"
	"strings"
)

// Stages is a set of the stages of a compilation.
type Stages uint8

// Each stage starts with the step that it is named after.
const (
	Parsed Stages = 1 << iota
	EscapesAnalysed
	HighTierLowered
	GuardsLowered
	MidTierLowered
	LowTierLowered

	AllStages = LowTierLowered<<1 - 1

	// SinceHigh are the stages in which each check has a node. WithGuards are those before guards become branches.
	SinceHigh  = AllStages &^ beforeHigh
	WithGuards = GuardsLowered - 1

	beforeHigh = HighTierLowered - 1
	beforeMid  = MidTierLowered - 1
	beforeLow  = LowTierLowered - 1
)

// BetweenLowerings are the sets of stages within which nothing is lowered, latest first.
var BetweenLowerings = []Stages{LowTierLowered, MidTierLowered, GuardsLowered, HighTierLowered, beforeHigh}

// Stage returns how far the compilation had come. Old releases dump no StageFlags, so the title and
// the scope count too. Truffle's escape analysis sets no flag.
func (g *Graph) Stage() Stages {
	signs := head(g.Dumped.Title()) + head(g.Dumped.Props.Text("StageFlags")) + head(g.Dumped.Props.Text("scope"))
	switch {
	case holdsAny(signs, "LOW_TIER_LOWERING", "EXPAND_LOGIC", "After low tier"):
		return LowTierLowered
	case holdsAny(signs, "MID_TIER_LOWERING", "After mid tier", "LowTier"):
		return MidTierLowered
	case holdsAny(signs, "GUARD_LOWERING", "VALUE_PROXY_REMOVAL", "After phase GuardLowering"):
		return GuardsLowered
	case holdsAny(signs, "HIGH_TIER", "After high tier", "MidTier"):
		return HighTierLowered
	case holdsAny(signs, "PARTIAL_ESCAPE", "After TruffleTier") || slices.ContainsFunc(g.Nodes, (*Node).IsCommit):
		return EscapesAnalysed
	}
	return Parsed
}

// LastingClasses are some classes that no lowering replaces.
var LastingClasses = strings.Fields(`
	Start Invoke InvokeWithException IsNull Unwind MonitorId Membar LoopBegin LoopEnd LoopExit Begin End Merge If Return
	Add Sub Mul And Or Xor Not Abs Min Max Negate Sqrt Round Rem FloatDiv FloatConvert Narrow SignExtend ZeroExtend
	SignedDiv SignedRem UnsignedDiv UnsignedRem UnsignedMin UnsignedMax LeftShift RightShift UnsignedRightShift
	IntegerAddExact IntegerSubExact IntegerMulExact IntegerMulHigh IntegerEquals IntegerBelow IntegerLessThan
	IntegerTest IntegerSwitch TypeSwitch Conditional Constant Parameter FrameState ValuePhi AMD64Address AArch64Address`)

// Milestones are the titles of graphs that most dumps have, latest first.
var Milestones = []string{
	"After mid tier", "After phase GuardLowering", "After high tier", "Before phase HighTierLowering", "Before phase Lowering",
	"After TruffleTier", "After parsing",
}

// Form is one way in which graphs show something that a method does.
type Form struct {
	// Classes, Keys and Kinds name the form. Each is a list of words, and the kinds are those of summary.txt.
	Classes, Keys, Kinds string
	// In the stages Whole, all such things have this form. In the stages Part, only some do.
	Whole, Part Stages
	// Kind is a pattern for the kinds that the thing has in all its forms, or "".
	Kind string
	// Field holds the value of the keys in all forms, with Suffix added to it.
	Field, Suffix string
}

// Forms lists the forms that are missing from some stage. A pattern that names several is taken for the first.
var Forms = []Form{
	// Escape analysis gathers allocations and their locks in a commit, which the mid tier takes apart again.
	{Classes: "NewInstance DynamicNewInstance SubstrateNewInstance", Keys: "instanceClass", Whole: Parsed | MidTierLowered, Part: beforeLow, Kind: "alloc", Field: "@subject"},
	{Classes: "NewArray DynamicNewArray NewArrayWithException SubstrateNewArray", Keys: "elementType", Whole: Parsed | MidTierLowered, Part: beforeLow, Kind: "alloc", Field: "@subject", Suffix: "[]"},
	{Classes: "NewMultiArray", Whole: beforeLow, Kind: "alloc", Field: "@subject", Suffix: "[][]"},
	{Classes: "CommitAllocation AllocatedObject", Whole: beforeMid &^ Parsed, Kind: "alloc"},
	{Classes: "ObjectClone", Whole: Parsed, Part: beforeHigh, Kind: "alloc"},
	{Classes: "Box", Part: beforeMid, Kind: "box"},
	{Classes: "AllocatingBox PureBox", Keys: "boxingKind", Whole: beforeMid, Kind: "box"},
	{Classes: "MonitorEnter RawMonitorEnter MonitorExit", Whole: Parsed | MidTierLowered, Part: beforeLow, Kind: "lock"},

	{Classes: "FixedGuard", Whole: beforeHigh, Part: HighTierLowered, Kind: "guard|deopt"},
	{Classes: "Guard", Whole: HighTierLowered, Part: beforeHigh, Kind: "guard|deopt"},
	{Kinds: "guard", Whole: WithGuards, Kind: "guard|deopt"},
	{Kinds: "deopt", Whole: SinceHigh &^ HighTierLowered, Part: AllStages, Kind: "guard|deopt"},
	{Classes: "Deoptimize", Whole: GuardsLowered, Part: AllStages, Kind: "guard|deopt"},
	{Classes: "DynamicDeoptimize", Part: AllStages &^ beforeMid, Kind: "guard|deopt"},
	{Keys: "reason", Part: AllStages, Field: "@subject"},
	{Keys: "action debugId speculation", Whole: beforeMid},
	{Keys: "negated", Whole: WithGuards},

	{Classes: "LoadField LoadIndexed RawLoad UnsafeLoad GuardedUnsafeLoad UnsafeMemoryLoad JavaRead", Whole: beforeHigh, Kind: "load"},
	{Classes: "Read", Whole: LowTierLowered, Part: SinceHigh, Kind: "load"},
	{Classes: "FloatingRead", Whole: SinceHigh & beforeLow, Kind: "load"},
	{Classes: "StoreField StoreIndexed RawStore UnsafeStore UnsafeMemoryStore JavaWrite UnsafeCompareAndSwap UnsafeCompareAndExchange AtomicReadAndAdd AtomicReadAndWrite", Whole: beforeHigh, Kind: "store"},
	{Classes: "Write LogicCompareAndSwap ValueCompareAndSwap LoweredAtomicReadAndAdd LoweredAtomicReadAndWrite", Whole: SinceHigh, Kind: "store"},
	{Keys: "field", Whole: beforeHigh, Field: "location"},
	{Classes: "MethodCallTarget", Whole: beforeHigh, Kind: "call"},
	{Classes: "DirectCallTarget IndirectCallTarget HotSpotDirectCallTarget HotSpotIndirectCallTarget", Whole: SinceHigh, Kind: "call"},

	// No row of a summary follows these through lowering.
	{Classes: "ArrayLength ArrayCopy GetClass ClassIsArray HotSpotIdentityHashCode FinalFieldBarrier MethodHandle", Keys: "elementKind accessedLocation typeProfile", Whole: beforeHigh},
	{Classes: "Unbox InstanceOf InstanceOfDynamic BytecodeException", Keys: "checkedStamp exceptionKind", Whole: beforeMid},
	{Classes: "ValueProxy ClassGetHub HubGetClass IntegerAddExactOverflow IntegerSubExactOverflow IntegerMulExactOverflow", Whole: beforeMid},
	{Classes: "ArrayCopyCall ArrayCopyWithDelayedLowering GenericArrayCopyCall CheckcastArrayCopyCall OffsetAddress", Whole: SinceHigh & beforeLow},
	{Classes: "Pi PiArray LoadHub LoadHubOrNull LoadMethod ExceptionObject ShortCircuitOr KlassBeingInitializedCheck", Whole: beforeLow},
	{Classes: "UnaryMathIntrinsic BinaryMathIntrinsic IntegerNormalizeCompare SignedFloatingIntegerDiv SignedFloatingIntegerRem", Whole: beforeLow},
	{Classes: "G1PreWriteBarrier G1PostWriteBarrier SerialWriteBarrier TruffleSafepoint", Whole: MidTierLowered},
	{Classes: "Safepoint", Whole: AllStages &^ beforeMid},
	{Classes: "ForeignCall NullCheck", Keys: "descriptor descriptorName", Kinds: "runtime", Whole: LowTierLowered},
	{Classes: "VirtualInstance VirtualArray VirtualBoxing", Kinds: "virtual", Whole: AllStages &^ Parsed},
}

// HaveVariants are the classes in whose place Graal may use one with a longer name, as it does
// InvokeWithException for a call within a try.
var HaveVariants = strings.Fields(`NewInstance NewArray NewMultiArray Invoke ForeignCall DirectCallTarget IndirectCallTarget
	IntegerAddExact IntegerSubExact IntegerMulExact`)

// Reasons returns the names of the reasons for deoptimizing.
func Reasons() []string { return nativeReasons }

// ImplicitReasons are the reasons of the checks that are part of an access or a division until the
// high tier is lowered, and implicitExceptions has a part of each one's name for its exception.
var (
	ImplicitReasons    = []string{"BoundsCheckException", "NullCheckException", "ArrayStoreException", "ArithmeticException"}
	implicitExceptions = []string{"OUTOFBOUNDS", "NULLPOINTER", "ARRAYSTORE", "DIVISIONBYZERO"}
)

// ReasonOfException returns the reason of the implicit check whose exception a name is about, or "".
func ReasonOfException(name string) string {
	name = strings.ToUpper(strings.ReplaceAll(head(name), "_", ""))
	for i, exception := range implicitExceptions {
		if strings.Contains(name, exception) {
			return ImplicitReasons[i]
		}
	}
	return ""
}

// ThrownReason returns the reason of the implicit check whose exception n makes, or "". A check
// that has failed before is compiled to throw, and not to deoptimize.
func (n *Node) ThrownReason() string {
	if n.MakesException() {
		return ReasonOfException(n.Text("exceptionKind"))
	}
	return ReasonOfException(n.RuntimeCall())
}
