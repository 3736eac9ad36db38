// Package jfr reads the samples in a recording of the JDK Flight Recorder, or of async-profiler.
//
// A recording is a series of chunks, each of which can be read alone. A chunk is a header and then
// events. One sort of event describes the types of the others (metadata.go), and one sort holds the
// constants that they refer to, such as stacks and methods. Both may come after the events that need
// them, so one chunk at a time is held in memory, and a value is decoded only when it is asked for (value.go).
package jfr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"bgvfs/internal/memo"
	"bgvfs/internal/text/java"
)

// Kind is a sort of event.
type Kind int

// The kinds. A VM tells of its allocations either as AllocationSample or as BufferAllocation, or in both ways at once.
const (
	Information Kind = iota + 1
	ExecutionSample
	AllocationSample
	BufferAllocation
)

// eventTypes has the events that are read. An allocation stands for the bytes in one of its fields.
var eventTypes = map[string]struct {
	kind       Kind
	bytesField string
}{
	"jdk.JVMInformation":              {kind: Information},
	"jdk.ExecutionSample":             {kind: ExecutionSample},
	"jdk.ObjectAllocationSample":      {AllocationSample, "weight"},
	"jdk.ObjectAllocationInNewTLAB":   {BufferAllocation, "tlabSize"},
	"jdk.ObjectAllocationOutsideTLAB": {BufferAllocation, "allocationSize"},
}

// Event has the fields of its kind. What the recording lacks is empty.
type Event struct {
	Kind   Kind
	Time   time.Time
	Thread string
	// Stack has the innermost frame first. Events share it, so it must not be changed.
	Stack []Frame
	// Type and Bytes are those of an allocation.
	Type  string
	Bytes int64
	// These are of the VM.
	Process            int64
	Started            time.Time
	Version, Arguments string
}

// Frame is a place in a method. Its Line and BCI may be negative if they are not known.
type Frame struct {
	*Method
	Line, BCI int
	Type      FrameType
}

// Method has its class as Java writes it, as in "java.util.Map$Entry".
type Method struct{ Class, Name, Descriptor string }

// FrameType is the recorder's word for how a frame was run.
type FrameType string

// The types of frame. Only async-profiler has the last three, and it calls any function of C native.
const (
	Interpreted FrameType = "Interpreted"
	Compiled    FrameType = "JIT compiled"
	Inlined     FrameType = "Inlined"
	Native      FrameType = "Native"
	OfC1        FrameType = "C1 compiled"
	OfVM        FrameType = "C++"
	OfKernel    FrameType = "Kernel"
)

// maxChunk is far above the 12 MB at which the JDK starts a new chunk, and async-profiler's 100 MB.
const maxChunk = 512 << 20

// ErrCut means that the recording ends within a chunk, or that its VM did not finish the last chunk.
var ErrCut = errors.New("without its end, so later samples are missing: it is cut, or the VM was killed or is still running")

var magic = [4]byte{'F', 'L', 'R', 0}

// Recognises reports whether some bytes are the start of a recording.
func Recognises(head []byte) bool { return bytes.HasPrefix(head, magic[:]) }

type header struct {
	Magic                            [4]byte
	Major, Minor                     uint16
	Size                             int64
	_                                [2]int64 // the offsets of the last constants and metadata, which a cut chunk may lack
	Nanoseconds, _, Ticks, Frequency int64
	// Generation is 0 once the VM has finished the chunk.
	Generation uint8
	_          [3]byte
}

// Read calls visit for each event of the kinds above, until visit fails. If the recording is cut or
// damaged, the error comes after all events that are whole.
func Read(r io.Reader, visit func(Event) error) error {
	return eachChunk(r, func(c *chunk) error { return c.visitEvents(visit) })
}

// eachChunk calls visit for each chunk, once its types are known. A chunk that is cut or damaged is the last.
func eachChunk(r io.Reader, visit func(*chunk) error) error {
	var body bytes.Buffer
	for {
		var h header
		err := binary.Read(r, binary.BigEndian, &h)
		size := h.Size - int64(binary.Size(h))
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return ErrCut
		case err != nil:
			return err
		case h.Magic != magic || size < 0 || h.Frequency <= 0:
			return errors.New("damaged in the header of a chunk")
		case h.Major != 1 && h.Major != 2:
			return fmt.Errorf("of version %d.%d of JFR's format, and only versions 1 and 2 can be read", h.Major, h.Minor)
		case size > maxChunk:
			return fmt.Errorf("over the limit of %d MiB for one chunk", maxChunk>>20)
		}
		body.Reset()
		_, readErr := io.CopyN(&body, r, size)
		c := &chunk{header: h, data: body.Bytes(), types: map[int64]*class{}}
		c.readTypes()
		if err := visit(c); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) || h.Generation != 0 {
			return ErrCut
		}
		if err := cmp.Or(readErr, c.damage); err != nil {
			return err
		}
	}
}

type chunk struct {
	header
	data  []byte
	types map[int64]*class
	// damage is the first fault that was met.
	damage error

	// These are by the offsets of their values.
	texts   memo.Map[int, string]
	classes memo.Map[int, string]
	methods memo.Map[int, *Method]
	stacks  memo.Map[int, []Frame]
}

// The ids of the two types of event that the metadata do not describe.
const (
	metadataID  = 0
	constantsID = 1
)

// events yields the id of each event's type, and a cursor on its fields.
func (c *chunk) events(yield func(int64, *cursor) bool) {
	var event cursor
	for start := 0; start < len(c.data); start = event.end {
		event = cursor{chunk: c, at: start, end: len(c.data)}
		size := event.number()
		id := event.number()
		if event.hasFailed || size < int64(event.at-start) || size > int64(len(c.data)-start) {
			event.fail()
			return
		}
		event.end = start + int(size)
		if !yield(id, &event) {
			return
		}
	}
}

func (c *chunk) readTypes() {
	for id, event := range c.events {
		if id == metadataID {
			event.readMetadata()
		}
	}
}

// isRead reports whether a type of event is among the eventTypes.
func (c *chunk) isRead(id int64) bool {
	return c.types[id] != nil && eventTypes[c.types[id].name].kind != 0
}

func (c *chunk) visitEvents(visit func(Event) error) error {
	for id, event := range c.events {
		if id == constantsID {
			event.readConstants()
		}
	}
	for id, fields := range c.events {
		if !c.isRead(id) {
			continue
		}
		t := c.types[id]
		v := value{c, t, fields.at}
		if fields.skip(t, 0); fields.hasFailed {
			continue
		}
		if err := visit(c.event(v)); err != nil {
			return err
		}
	}
	return nil
}

func (c *chunk) event(v value) Event {
	t := eventTypes[v.class.name]
	seconds := float64(v.field("startTime").number()-c.Ticks) / float64(c.Frequency)
	e := Event{Kind: t.kind, Time: time.Unix(0, c.Nanoseconds+int64(seconds*float64(time.Second)))}
	if e.Kind == Information {
		e.Process = v.field("pid").number()
		e.Started = time.UnixMilli(v.field("jvmStartTime").number())
		e.Version = v.field("jvmVersion").text()
		e.Arguments = v.field("jvmArguments").text()
		return e
	}
	thread := cmp.Or(v.field("sampledThread"), v.field("eventThread"))
	e.Thread = cmp.Or(thread.field("javaName").text(), thread.field("osName").text())
	e.Stack = c.stack(v.field("stackTrace"))
	if t.bytesField != "" {
		e.Type = c.className(v.field("objectClass"))
		e.Bytes = max(0, v.field(t.bytesField).number())
	}
	return e
}

func (c *chunk) stack(v value) []Frame {
	return c.stacks.Get(v.at, func() (frames []Frame) {
		for _, frame := range v.list("frames") {
			frames = append(frames, Frame{
				Method: c.method(frame.field("method")),
				Line:   int(int32(frame.field("lineNumber").number())),
				BCI:    int(int32(frame.field("bytecodeIndex").number())),
				Type:   FrameType(frame.field("type").text()),
			})
		}
		return frames
	})
}

func (c *chunk) method(v value) *Method {
	return c.methods.Get(v.at, func() *Method {
		return &Method{c.className(v.field("type")), v.field("name").text(), v.field("descriptor").text()}
	})
}

// hiddenSuffix ends the name of a hidden class. JDK 17 adds a hash to the address that all other files have.
var hiddenSuffix = regexp.MustCompile(`[+./](0x[0-9a-f]{8,})(?:[./]\d+)?(;?)$`)

func (c *chunk) className(v value) string {
	return c.classes.Get(v.at, func() string {
		name := hiddenSuffix.ReplaceAllString(v.field("name").text(), "/$1$2")
		if len(name) > 0 && name[0] == '[' {
			return java.TypeName(name)
		}
		return java.ClassName(name)
	})
}
