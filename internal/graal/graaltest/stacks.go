package graaltest

import (
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
)

// Stack returns a position from its frames, outermost first. A frame is
// "package.Class.method", and then the line of a.rb that it carries, if any.
// As in Graal's dumps, each frame also lists the guest lines of its callers.
func Stack(frames ...string) (position *bgv.Position) {
	var guests []bgv.Location
	for _, frame := range frames {
		name, guest, _ := strings.Cut(frame, " ")
		if line, err := strconv.ParseInt(guest, 10, 32); err == nil {
			guests = append([]bgv.Location{{URI: "file:/a.rb", Language: "ruby", Line: int32(line)}}, guests...)
		}
		dot := strings.LastIndexByte(name, '.')
		method := &bgv.Method{Class: &bgv.Class{Name: name[:dot]}, Name: name[dot+1:], Signature: &bgv.Signature{Returns: "V"}}
		position = &bgv.Position{Method: method, BCI: 1, Locations: guests, Caller: position}
	}
	return position
}

// Placed returns a graph with a node at each position.
func Placed(positions ...*bgv.Position) *bgv.Graph {
	g := &bgv.Graph{}
	class := &bgv.NodeClass{Name: "AddNode"}
	for id, position := range positions {
		g.Nodes = append(g.Nodes, bgv.Node{ID: int32(id), Class: class, Props: bgv.Props{{Key: "nodeSourcePosition", Value: position}}})
	}
	return g
}
