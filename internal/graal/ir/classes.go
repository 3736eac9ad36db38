package ir

import (
	"slices"
	"strings"

	"bgvfs/codec/bgv"
)

// IsState reports whether n describes the interpreter's state at a deoptimization.
func (n *Node) IsState() bool { return n.Is("FrameState") || n.classEndsWith("ObjectState") }

// IsPhi reports whether n chooses an input by the way that control came.
func (n *Node) IsPhi() bool { return n.classEndsWith("Phi") }

// IsBegin reports whether n starts a basic block. The oldest dumps have no categories.
func (n *Node) IsBegin() bool {
	if category := n.Text("category"); category != "" {
		return category == "begin" || category == "merge"
	}
	class := n.ShortClass()
	return strings.HasSuffix(class, "Begin") || strings.HasSuffix(class, "Start") || n.Is("Merge", "LoopExit", "ExceptionObject", "EntryMarker")
}

func (n *Node) isMerge() bool { return n.InputIDs("ends") != nil }

// AccessesMemory reports whether n reads, writes or orders memory.
func (n *Node) AccessesMemory() bool {
	return holdsAny(n.ShortClass(), "Load", "Store", "Read", "Write", "CompareAndSwap", "Memory", "Membar", "Monitor")
}

// IsBookkeeping reports whether Graal derives a property from the schedule or the cost model
// when it dumps. Such a property changes although its node does not.
func IsBookkeeping(key string) bool {
	switch key {
	case "nodeToBlock", "node-to-block", "relativeFrequency", "objectId":
		return true
	}
	return strings.HasPrefix(key, "nodeCost") || strings.HasPrefix(key, "NodeCost")
}

func (n *Node) classEndsWith(suffix string) bool {
	return n != nil && strings.HasSuffix(n.ShortClass(), suffix)
}

// IsStart reports whether n is the entry of the method, or of an OSR compilation.
func (n *Node) IsStart() bool { return n.classEndsWith("Start") }

// IsLoopBegin reports whether n is the header of a loop.
func (n *Node) IsLoopBegin() bool { return n.Is("LoopBegin") }

// IsLoopEnd reports whether n jumps back to the header of a loop.
func (n *Node) IsLoopEnd() bool { return n.Is("LoopEnd") }

// IsLoopExit reports whether n marks where control leaves a loop.
func (n *Node) IsLoopExit() bool { return n.Is("LoopExit") }

// IsPassage reports whether n only passes control from one node to the next.
func (n *Node) IsPassage() bool { return n.Is("Begin", "KillingBegin", "End") }

// IsConstant reports whether n is a constant value or a constant condition.
func (n *Node) IsConstant() bool { return n.Is("Constant", "LogicConstant") }

// IsParameter reports whether n is a parameter of the compiled method.
func (n *Node) IsParameter() bool { return n.Is("Parameter") }

// IsValuePhi reports whether n is a phi of values, and not of memory states or guards.
func (n *Node) IsValuePhi() bool { return n.Is("ValuePhi") }

// IsCast reports whether n only gives its input a narrower type or a known length.
func (n *Node) IsCast() bool { return n.Is("Pi", "PiArray") }

// IsTypeCast reports whether n only gives its input a narrower type.
func (n *Node) IsTypeCast() bool { return n.Is("Pi") }

// IsCommit reports whether n allocates the objects that escape analysis had kept virtual until then.
func (n *Node) IsCommit() bool { return n.Is("CommitAllocation") }

// IsCommittedObject reports whether n yields one of the objects that a commit allocates.
func (n *Node) IsCommittedObject() bool { return n.Is("AllocatedObject") }

// IsMaterializedState reports whether n tells a deoptimization that a virtual object has been allocated.
func (n *Node) IsMaterializedState() bool { return n.Is("MaterializedObjectState") }

// IsCallTarget reports whether n holds the callee and the arguments of a call.
func (n *Node) IsCallTarget() bool { return n.classEndsWith("CallTarget") }

// IsAddress reports whether n computes an address in memory.
func (n *Node) IsAddress() bool { return n.classEndsWith("Address") }

// IsInstanceOf reports whether n tests the type of an object.
func (n *Node) IsInstanceOf() bool { return n.Is("InstanceOf") }

// IsNullCheck reports whether n does nothing but deoptimize on null.
func (n *Node) IsNullCheck() bool { return n.Is("NullCheck") }

// IsMonitorID reports whether n ties the entry of a monitor to its exits.
func (n *Node) IsMonitorID() bool { return n.Is("MonitorId") }

// IsClone reports whether n copies an object.
func (n *Node) IsClone() bool { return strings.Contains(n.ShortClass(), "Clone") }

// MakesException reports whether n yields the exception of a failed bytecode, such as a division by zero.
func (n *Node) MakesException() bool { return n.Is("BytecodeException") }

// IsReturn reports whether n ends the method without an exception.
func (n *Node) IsReturn() bool { return n.Is("Return") }

// IsShift reports whether n shifts the bits of x by y.
func (n *Node) IsShift() bool { return n.classEndsWith("Shift") }

// JoinsMemoryStates reports whether n only gathers or passes on the last writes to memory.
func (n *Node) JoinsMemoryStates() bool { return n.Is("MemoryPhi", "MemoryProxy", "MemoryMap") }

// Emission is a sort of operation of the back end that has an effect, and not only a value.
type Emission int

// The sorts of operation that can be told from a node.
const (
	EmitsOther Emission = iota
	EmitsCall
	EmitsStore
	EmitsSafepoint
	EmitsNullCheck
	EmitsPrefetch
	EmitsFence
	EmitsZeroing
)

// A deoptimization first stores its reason and its speculation in the thread.
var emissions = map[string][]Emission{
	"Invoke": {EmitsCall}, "InvokeWithException": {EmitsCall}, "ForeignCall": {EmitsCall}, "ForeignCallWithException": {EmitsCall},
	"Write": {EmitsStore}, "SideEffectFreeWrite": {EmitsStore}, "Safepoint": {EmitsSafepoint}, "NullCheck": {EmitsNullCheck},
	"PrefetchAllocate": {EmitsPrefetch}, "Membar": {EmitsFence}, "ZeroMemory": {EmitsZeroing},
	"Deoptimize": {EmitsStore, EmitsStore}, "DynamicDeoptimize": {EmitsStore, EmitsStore},
}

// EmissionsOf returns the effects that a node may have, other than that which ends a block. It
// takes the node's class and the lines of its properties, as a .cfg file has them.
func EmissionsOf(class, properties string) []Emission {
	switch class = bgv.ShortName(class); {
	case class == "Write" && strings.Contains(properties, "\nmemoryOrder: VOLATILE"):
		return []Emission{EmitsStore, EmitsFence}
	case strings.Contains(properties, "\nruntimeCheckedCPUFeatures: "): // an intrinsic that has a stub
		return []Emission{EmitsCall}
	}
	return emissions[class]
}

// aliasPorts names the input that each of these classes only passes on: with a
// narrower type, out of a loop, or in another representation.
var aliasPorts = map[string]string{
	"Pi": "object", "PiArray": "object", "GuardedValue": "object", "FixedValueAnchor": "object", "StateSplitProxy": "object",
	"ValueProxy": "value", "EntryProxy": "value", "TrustedBoxedValue": "value", "Opaque": "value", "OpaqueValue": "value",
	"HotSpotCompression": "value", "SubstrateCompression": "value", "Compression": "value",
	"WordCast": "input", "FloatingWordCast": "input", "PointerCast": "input", "BranchProbability": "condition",
}

// Aliased returns the value that n is another name for, or nil.
func (n *Node) Aliased() *Node {
	if n == nil {
		return nil
	}
	if port, ok := aliasPorts[n.ShortClass()]; ok {
		return n.Input(port)
	}
	return nil
}

// IsPlumbing reports whether n only joins, renames or orders other nodes, and does no work of
// its own. Listings give such a node no line.
func (n *Node) IsPlumbing() bool {
	switch n.ShortClass() {
	case "Start", "OSRStart", "Begin", "KillingBegin", "MultiKillingBegin", "LoweredExceptionObjectBegin", "End", "Merge",
		"LoopBegin", "LoopEnd", "LoopExit", "MemoryPhi", "MemoryProxy", "MemoryAnchor", "GuardPhi", "GuardProxy", "MultiGuard",
		"ValueAnchor", "StateSplitProxy", "MonitorId":
		return true
	}
	return n.IsState() || n.Aliased() != nil || n.IsCallTarget()
}

// HasEffect reports whether n must run even if nothing uses its value.
func (n *Node) HasEffect() bool { return (n.IsFixed() || n.IsGuard()) && !n.IsPlumbing() }

// MemoryOrder returns how an access is ordered, such as "volatile" or "acquire", or "" for a plain access.
func (n *Node) MemoryOrder() string {
	if order := n.Text("memoryOrder"); order != "" && order != "PLAIN" {
		return strings.ToLower(order)
	}
	if n.Text("volatileAccess") == "true" {
		return "volatile"
	}
	return ""
}

var (
	loadClasses = []string{
		"LoadField", "LoadIndexed", "RawLoad", "UnsafeLoad", "GuardedUnsafeLoad", "UnsafeMemoryLoad",
		"Read", "FloatingRead", "JavaRead", "VolatileRead", "CInterfaceRead", "VectorRead", "SimdMaskedRead",
	}
	storeClasses = []string{
		"StoreField", "StoreIndexed", "RawStore", "UnsafeStore", "UnsafeMemoryStore",
		"Write", "JavaWrite", "VolatileWrite", "SideEffectFreeWrite", "CInterfaceWrite", "VectorWrite", "MultiWrite",
		"SimdMaskedWrite",
	}
)

func isAtomicClass(class string) bool {
	return strings.HasSuffix(class, "CompareAndSwap") || strings.HasSuffix(class, "CompareAndExchange") || strings.Contains(class, "AtomicReadAnd")
}

// IsLoadClass reports whether a short class reads a field, an element or an address.
func IsLoadClass(class string) bool {
	return slices.Contains(loadClasses, class) || isAtomicClass(class)
}

// IsLoad reports whether n reads memory.
func (n *Node) IsLoad() bool { return IsLoadClass(n.ShortClass()) }

// isStoreClass reports whether a short class writes a field, an element or an address.
func isStoreClass(class string) bool {
	return slices.Contains(storeClasses, class) || isAtomicClass(class)
}

// IsStore reports whether n writes memory. A node of an obfuscated class counts if it has an
// address and yields no value.
func (n *Node) IsStore() bool {
	return isStoreClass(n.ShortClass()) || n.IsObfuscated() && n.storesFrom("value")
}

// This part sorts nodes by what they do, in terms that hold from parsing to lowered code. A
// StoreField and the Write that it is lowered to have the same sort of effect on the same subject.

// EffectSort is what a node does, whichever form it has.
type EffectSort int

// The sorts of effect.
const (
	Computes EffectSort = iota // also all that has no other sort
	Loads
	Stores // also an atomic operation, which loads as well
	Invokes
	Creates
	Checks
	Describes // the interpreter's state
)

// Sort returns the sort of n's effect.
func (n *Node) Sort() EffectSort {
	switch {
	case n.Allocates(), n.IsCommittedObject():
		return Creates
	case n.IsStore():
		return Stores
	case n.IsLoad(), n.Is("ArrayLength", "Unbox", "LoadHub", "LoadMethod", "ClassGetHub", "HubGetClass", "KlassLayoutHelper"):
		return Loads
	case n.IsCall(), n.RuntimeCall() != "":
		return Invokes
	case n.IsGuard():
		return Checks
	case n.IsState():
		return Describes
	}
	return Computes
}

// Subject returns what n's effect is on: the field or kind of element that it accesses, the name
// of the method that it calls, or the reason for which it deoptimizes. It is "" if the dump
// does not tell, as for an unsafe access that may touch any memory.
func (n *Node) Subject() string {
	switch {
	case n.IsCall():
		// The class is left out, because it changes when a call is devirtualized.
		method, _, _ := strings.Cut(head(n.Call().Target), "(")
		return method[strings.LastIndexByte(method, '.')+1:]
	case n.RuntimeCall() != "":
		return head(n.RuntimeCall())
	case n.IsGuard():
		return head(n.Text("reason"))
	case n.Is("ArrayLength"):
		return "[].length"
	}
	location := strings.TrimSuffix(head(n.Text("location", "locationIdentity")), ":final")
	if location == "ANY_LOCATION" {
		return ""
	}
	return location
}

// Unconverted returns the value that n only casts, compresses, widens or narrows, or else n.
// Lowering puts such nodes between a read and its users.
func (n *Node) Unconverted() *Node {
	return n.behind(func(n *Node) *Node {
		if n.Is("SignExtend", "ZeroExtend", "Narrow") {
			return n.Input("value")
		}
		return n.SameObject()
	})
}

// KeepsOperandOrder reports whether n is known not to commute, so that Graal never swaps its x and y.
func (n *Node) KeepsOperandOrder() bool {
	return n.Is("Sub", "LeftShift", "RightShift", "UnsignedRightShift", "IntegerLessThan", "IntegerBelow", "FloatLessThan",
		"FloatDiv", "SignedDiv", "SignedRem", "UnsignedDiv", "UnsignedRem")
}

// IsAddressArithmetic reports whether n is one of the steps by which lowering computes an address.
func (n *Node) IsAddressArithmetic() bool {
	return n.Is("OffsetAddress", "Add", "LeftShift", "SignExtend", "ZeroExtend")
}

// The functions below judge a node by its short class alone, so that a search can skip a graph
// by its list of classes. Each may return true wrongly, but never returns false wrongly.

// MayBeObfuscated reports whether [Node.IsObfuscated] holds for the class.
func MayBeObfuscated(class string) bool {
	return len(class) <= 2 && class != "If" && class != "Pi" && class != "Or"
}

// MayCall reports whether [Node.IsCall] may hold for the class.
func MayCall(class string) bool { return strings.HasPrefix(class, "Invoke") }

// MayCallRuntime reports whether a node of the class may have a [Node.RuntimeCall].
func MayCallRuntime(class string) bool { return strings.HasPrefix(class, "ForeignCall") }

// MayAllocate reports whether [Node.Allocates] may hold for the class.
func MayAllocate(class string) bool {
	return holdsAny(class, "New", "Clone", "Box", "CommitAllocation", "FastInitialize", "Materialize") || MayCallRuntime(class) || MayBeObfuscated(class)
}

// MayBeVirtual reports whether [Node.IsVirtual] may hold for the class.
func MayBeVirtual(class string) bool { return holdsAny(class, virtualClasses...) }

// MayLoop reports whether [Node.IsLoopBegin] holds for the class.
func MayLoop(class string) bool { return class == "LoopBegin" }

// MayBranch reports whether [Node.IsBranch] holds for the class.
func MayBranch(class string) bool { return class == "If" || strings.HasSuffix(class, "Switch") }

// MayGuard reports whether [Node.IsGuard] may hold for the class.
func MayGuard(class string) bool { return strings.HasSuffix(class, "Guard") }

// MayDeopt reports whether a node of the class may be among [Graph.Deopts]. A node of any
// other class is among them too if it has the property [CodeKey].
func MayDeopt(class string) bool {
	return holdsAny(class, "Deoptimize", "NullCheck") || MayCallRuntime(class)
}

// MayLock reports whether a node of the class may be among [Graph.Locks].
func MayLock(class string) bool {
	return holdsAny(class, "MonitorEnter", "CommitAllocation", "BeginLockScope") || MayCallRuntime(class)
}

// MayBox reports whether a node of the class may box a primitive, itself or by a call.
func MayBox(class string) bool { return MayAllocate(class) || MayCall(class) }

// MayStore reports whether [Node.IsStore] may hold for the class.
func MayStore(class string) bool { return isStoreClass(class) || MayBeObfuscated(class) }

func holdsAny(class string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(class, word) })
}
