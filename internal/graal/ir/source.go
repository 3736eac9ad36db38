// This file finds the source line of a node. A node's position is a stack of inlined Java
// frames, and with Truffle a frame may also carry a line of the guest program. The innermost
// frame is often of no use, because it is in one of Graal's snippets. So the stack is read
// from the outermost frame inwards, keeping the last frame of each sort that Origin has.
// Results are remembered for each frame.

package ir

import (
	"slices"
	"strings"
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/internal/memo"
)

// PositionKey is the property that holds a node's inlining stack.
const PositionKey = "nodeSourcePosition"

const javaLanguage = "Java"

var jdkPackages = []string{"java.", "javax.", "jdk.", "sun.", "com.sun."}

var compilerPackages = []string{"jdk.graal.", "org.graalvm.", "com.oracle.graal.", "com.oracle.svm."}

// platformPackages hold the JDK, the compiler and Truffle itself. Languages
// live beside them, as com.oracle.truffle.js and org.graalvm.wasm do.
var platformPackages = slices.Concat(jdkPackages, []string{
	"org.graalvm.compiler.", "org.graalvm.collections.", "org.graalvm.nativeimage.", "org.graalvm.polyglot.", "org.graalvm.word.",
	"com.oracle.svm.", "com.oracle.graal.compiler.", "com.oracle.graal.truffle.", "com.oracle.graal.vector.",
	"com.oracle.truffle.api.", "com.oracle.truffle.compiler.", "com.oracle.truffle.enterprise.", "com.oracle.truffle.host.",
	"com.oracle.truffle.object.", "com.oracle.truffle.polyglot.", "com.oracle.truffle.runtime.",
})

// Origin is where a node came from. What the dump does not say is nil.
type Origin struct {
	// Guest is the innermost line of a guest program. That of a call is the
	// caller's, not the callee's definition.
	Guest *bgv.Location
	// Java is the innermost frame outside the compiler's snippets and intrinsics.
	Java *bgv.Position
	// Language is the innermost such frame that is not of Truffle or the JDK either.
	Language *bgv.Position

	// Carries says that Guest comes from the innermost frame, not from a caller.
	Carries bool

	// InSnippet says that the frame belongs to one of the compiler's snippets.
	InSnippet bool
	// inCall is true from a frame of Truffle's direct call down to the next frame of the language.
	inCall bool
}

// Text returns the guest location, or else the Java frame, or else "".
func (o Origin) Text() string {
	switch {
	case o.Guest != nil:
		return string(o.Guest.AppendText(nil))
	case o.Java != nil:
		return o.Java.Text()
	}
	return ""
}

// origins remembers the Origin of each frame, because a graph's stacks share most of their
// frames.
type origins struct {
	mu    sync.Mutex // guards known
	known memo.Map[*bgv.Position, Origin]
}

// Position returns the innermost frame of the node's inlining stack, or nil.
func (n *Node) Position() *bgv.Position {
	if n == nil {
		return nil
	}
	position, _ := n.Props.Get(PositionKey).(*bgv.Position)
	return position
}

// Origin returns where the node came from.
func (n *Node) Origin() Origin {
	if n == nil {
		return Origin{}
	}
	return n.graph.OriginOf(n.Position())
}

// OriginOf returns the origin of any frame of the graph's stacks.
func (g *Graph) OriginOf(position *bgv.Position) Origin {
	if position == nil {
		return Origin{}
	}
	origin := g.origins.of(position)
	if origin.Java == nil {
		origin.Java = position
	}
	return origin
}

// Source returns the line of the user's program that a node came from: its
// guest location, or else its Java frame. It is empty if the dump does not say.
func (n *Node) Source() string {
	if n.Position() != nil {
		return n.Origin().Text()
	}
	// Before version 4.0 a position is text.
	frame, _, _ := strings.Cut(n.Text("sourceDescription", PositionKey), "\n")
	return frame
}

// JavaSource returns the frame of the language's interpreter that a node came
// from. It is empty unless Source is a guest location.
func (n *Node) JavaSource() string {
	origin := n.Origin()
	if origin.Guest == nil || origin.Language == nil {
		return ""
	}
	return origin.Language.Text()
}

// Via returns the innermost frame of the user's own code. It is empty unless Source lies in the JDK.
func (n *Node) Via() string {
	origin := n.Origin()
	if origin.Guest != nil || origin.Language == nil || !isIn(jdkPackages, classOf(origin.Java)) {
		return ""
	}
	return origin.Language.Text()
}

func (o *origins) of(position *bgv.Position) Origin {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.find(position)
}

// find needs o.mu.
func (o *origins) find(frame *bgv.Position) Origin {
	if frame == nil {
		return Origin{}
	}
	return o.known.Get(frame, func() Origin { return o.find(frame.Caller).entering(frame) })
}

// entering returns the origin of a frame, given that of its caller.
func (o Origin) entering(frame *bgv.Position) Origin {
	class := classOf(frame)
	// The VM generates the class of a lambda, so its frames have no lines.
	ofLanguage := class != "" && !isIn(platformPackages, class) && !strings.Contains(class, "$$Lambda")
	// Truffle gives a direct call the location of the function that it calls.
	o.inCall = strings.HasSuffix(class, "OptimizedDirectCallNode") || o.inCall && !ofLanguage
	guest := ownGuest(frame)
	o.Carries = guest != nil && !o.inCall
	if o.Carries {
		o.Guest = guest
	}
	if HoldsSnippets(class) {
		o.InSnippet = true
	}
	if o.InSnippet || isIntrinsic(frame) {
		return o
	}
	o.Java = frame
	if ofLanguage {
		o.Language = frame
	}
	return o
}

// isIntrinsic reports whether a frame stands for code that the compiler has put in place of a call.
//
// Such a frame has a negative bci, but the inliner gives it the bci 0. A method of the platform
// is therefore taken for an intrinsic where its first bytecode is missing, or does no work.
func isIntrinsic(frame *bgv.Position) bool {
	const (
		synchronized, native = 0x20, 0x100 // among a method's modifiers
		lastPush             = 0x2d        // the opcodes up to aload_3 only push a constant or a variable
	)
	if frame.Caller == nil || frame.BCI != 0 || !IsPlatformClass(classOf(frame)) {
		return frame.Caller != nil && frame.BCI < 0
	}
	method := frame.Method
	onlyPushes := len(method.Code) > 0 && method.Code[0] <= lastPush && method.Modifiers&synchronized == 0
	return onlyPushes || method.Modifiers&native != 0
}

func classOf(frame *bgv.Position) string {
	if frame.Method == nil {
		return ""
	}
	return frame.Method.Class.Name
}

// HoldsSnippets reports whether the methods of a class are the compiler's snippets.
func HoldsSnippets(class string) bool {
	return strings.HasSuffix(strings.TrimSuffix(class, "s"), "Snippet") && isIn(compilerPackages, class)
}

// IsPlatformClass reports whether a class is of the JDK, the compiler or Truffle itself.
func IsPlatformClass(class string) bool { return isIn(platformPackages, class) }

func isIn(packages []string, class string) bool {
	return slices.ContainsFunc(packages, func(prefix string) bool { return strings.HasPrefix(class, prefix) })
}

// ownGuest returns the guest location that a frame adds, or nil. A frame lists its own
// location first, and then the locations of all its callers.
func ownGuest(frame *bgv.Position) *bgv.Location {
	first, count := guestsOf(frame)
	if first == nil || frame.Caller == nil {
		return first
	}
	callersFirst, callersCount := guestsOf(frame.Caller)
	if count == callersCount && *first == *callersFirst {
		return nil
	}
	return first
}

func guestsOf(frame *bgv.Position) (first *bgv.Location, count int) {
	for i := range frame.Locations {
		if frame.Locations[i].Language == javaLanguage {
			continue
		}
		if first == nil {
			first = &frame.Locations[i]
		}
		count++
	}
	return first, count
}

// JavaLineOf returns a frame's place in its Java file, or nil.
func JavaLineOf(frame *bgv.Position) *bgv.Location {
	i := slices.IndexFunc(frame.Locations, func(l bgv.Location) bool { return l.Language == javaLanguage })
	if i < 0 {
		return nil
	}
	return &frame.Locations[i]
}
