package ir

import (
	"slices"
	"strconv"
)

// PackedReasons returns a function that names the reason in a code that HotSpot's machine code
// stores before it deoptimizes. The name is "" if no deoptimization of g has that code. Without
// a graph every code is taken on trust, and a reason whose number depends on the JDK is a number.
func PackedReasons(g *Graph) func(code int32) string {
	byID := map[int32][]Deopt{}
	if g != nil {
		for _, d := range g.Deopts() {
			byID[d.DebugID] = append(byID[d.DebugID], d)
			if id := d.reportedID(); id != d.DebugID {
				byID[id] = append(byID[id], d)
			}
		}
	}
	return func(code int32) string {
		packed := unpack(nil, strconv.Itoa(int(code)))
		if g == nil && packed.Reason != "None" && slices.Contains(actions, packed.Action) {
			return packed.Reason
		}
		name := ""
		for _, d := range byID[packed.DebugID] {
			switch {
			case d.Action != packed.Action:
			case d.Reason == packed.Reason || d.number != 0 && d.number == packed.number:
				return d.Reason
			case packed.number == 0 || d.number != 0 || slices.Contains(hotSpotReasons, d.Reason):
			case name == "" || name == d.Reason:
				name = d.Reason // The graph has this reason by its name, and not by its number.
			default:
				name = packed.Reason
			}
		}
		return name
	}
}
