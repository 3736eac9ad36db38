package ir

import (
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

// Emission is the sort of operation that the back end makes of a node.
type Emission int

// The sorts of operation that can be told from a node's class.
const (
	EmitsOther Emission = iota
	EmitsConstant
	EmitsCall
	EmitsStore
	EmitsSafepoint
	EmitsNullCheck
	EmitsDeopt
	EmitsReturn
	EmitsUnwind
	EmitsBranch
	EmitsSwitch
)

var emissions = map[string]Emission{
	"Invoke": EmitsCall, "InvokeWithException": EmitsCall, "ForeignCall": EmitsCall, "ForeignCallWithException": EmitsCall,
	"Constant": EmitsConstant, "Write": EmitsStore, "Safepoint": EmitsSafepoint, "NullCheck": EmitsNullCheck,
	"Deoptimize": EmitsDeopt, "DynamicDeoptimize": EmitsDeopt, "Return": EmitsReturn, "Unwind": EmitsUnwind,
	"If": EmitsBranch, "IntegerSwitch": EmitsSwitch, "TypeSwitch": EmitsSwitch,
}

// EmissionOf takes the full name of a node's class, which is all that a .cfg file tells.
func EmissionOf(class string) Emission { return emissions[bgv.ShortName(class)] }
