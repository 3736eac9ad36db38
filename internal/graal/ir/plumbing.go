package ir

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
