package ir

import (
	"strings"

	"bgvfs/codec/bgv"
)

// PositionKey is the property that holds a node's inlining stack.
const PositionKey = "nodeSourcePosition"

// Source returns the line of the user's program that a node came from: its
// guest location, or else its innermost Java frame outside the compiler's own
// snippets and intrinsics. It is empty if the dump does not say.
func (n *Node) Source() string {
	position, ok := n.Props.Get(PositionKey).(*bgv.Position)
	if !ok {
		// Before version 4.0 a position is text.
		frame, _, _ := strings.Cut(n.Text("sourceDescription", PositionKey), "\n")
		return frame
	}
	for guest := range position.Guests() {
		return string(guest.AppendText(nil))
	}
	var own *bgv.Position
	for frame := position; frame != nil; frame = frame.Caller {
		switch {
		case frame.Method != nil && strings.HasSuffix(frame.Method.Class.Name, "Snippets"):
			own = nil
		case own == nil && (frame.BCI >= 0 || frame.Caller == nil):
			own = frame
		}
	}
	if own == nil {
		own = position
	}
	return own.Text()
}
