package mix

import (
	"errors"
	"fmt"
	"io"
	"sort"

	"bgvfs/codec"
	"bgvfs/codec/internal/pack"
)

// This file gives random access to a capture. A scan divides the frames into blocks of
// at most 1,024 frames or about 256 KiB. It stores one record, the layout, which has
// the start of each block and the blocks in which each group occurs. To read a frame or
// a group, a caller visits only those blocks.

// Summary is what a scan found.
type Summary struct {
	Frames, Bad, Groups int
	Faults              []Fault // the first of the bad frames
	Damage              *codec.Damage

	Holes      int     // stretches with no whole frame, such as a late start
	FirstHoles []Fault // each with the number of the frame after it
	Timed      bool    // whether frames have times
}

// Fault describes a bad frame or a hole.
type Fault struct {
	Number int
	Offset int64
	Cause  string
}

const (
	maxFaults   = 1000
	maxHoles    = 100
	blockFrames = 1024
	blockBytes  = 256 << 10
	layoutKey   = "layout"
)

// Group is the messages with one group id.
type Group struct {
	ID     Text
	Blocks []int // the blocks that hold any of those messages
}

// Layout says where things are in a capture, which it divides into blocks of frames.
type Layout struct {
	Groups []Group
	starts []blockStart // of each block, and of the end
}

// blockStart is the first frame of a block: its number, and its offset in the bytes
// sent.
type blockStart struct {
	number int
	offset int64
	// In a timed capture, position is the file offset of the chunk in which the frame
	// starts, and intoChunk is the frame's offset within that chunk.
	position, intoChunk int64
}

// Scan reads an uncompressed capture, and puts into sink what [ReadLayout]
// needs. It fails if there are bytes but no message.
func Scan(r io.Reader, sink codec.Sink) (Summary, error) {
	var summary Summary
	var layout Layout
	groups := map[Text]int{}
	s := newScanner(r)
	summary.Timed = s.in.timed
	var gap *hole // just before the frame
	for frame, err := range s.frames() {
		if err != nil {
			if !errors.As(err, &gap) {
				errors.As(err, &summary.Damage)
				break
			}
			summary.noteHole(gap)
			continue
		}
		layout.note(frame, s.start, gap != nil, groups)
		gap = nil
		summary.Frames++
		if frame.Err == nil {
			continue
		}
		summary.Bad++
		if len(summary.Faults) < maxFaults {
			summary.Faults = append(summary.Faults, Fault{frame.Number, frame.Offset, frame.Err.Error()})
		} else if summary.Bad == summary.Frames {
			break
		}
	}
	if summary.Bad == summary.Frames && summary.Bad > 0 {
		return Summary{}, fmt.Errorf("not a MIX capture: no frame holds a message; frame 0: %s", summary.Faults[0].Cause)
	}
	if summary.Frames == 0 && summary.Damage != nil && !summary.Damage.Truncated {
		return Summary{}, notACapture(summary.Damage)
	}
	if summary.Frames == 0 && summary.Holes > 0 {
		return Summary{}, notACapture(errors.New("no frame is whole"))
	}
	summary.Groups = len(layout.Groups)
	layout.starts = append(layout.starts, blockStart{number: summary.Frames})
	return summary, sink.Put(layoutKey, layout.pack())
}

func (s *Summary) noteHole(h *hole) {
	s.Holes++
	if len(s.FirstHoles) < maxHoles {
		s.FirstHoles = append(s.FirstHoles, Fault{s.Frames, h.offset, h.Error()})
	}
}

// notACapture does not wrap the damage: callers take a Damage to mean that
// what precedes it is usable.
func notACapture(damage error) error { return errors.New("not a MIX capture: " + damage.Error()) }

// note adds a frame to the layout. A new block starts after each hole, so that reading
// a block never needs to search for a frame.
func (l *Layout) note(frame *Frame, start blockStart, afterHole bool, groups map[Text]int) {
	last := len(l.starts) - 1
	if last < 0 || afterHole || frame.Number-l.starts[last].number == blockFrames || frame.Offset-l.starts[last].offset >= blockBytes {
		l.starts = append(l.starts, start)
		last++
	}
	if frame.Err != nil {
		return
	}
	i, known := groups[frame.Group]
	if !known {
		i = len(l.Groups)
		l.Groups = append(l.Groups, Group{ID: frame.Group})
		groups[frame.Group] = i
	}
	if g := &l.Groups[i]; len(g.Blocks) == 0 || g.Blocks[len(g.Blocks)-1] != last {
		g.Blocks = append(g.Blocks, last)
	}
}

func (l *Layout) pack() (w pack.Writer) {
	w.Int(len(l.starts))
	for _, start := range l.starts {
		w.Int(start.number)
		w.Int(int(start.offset))
		w.Int(int(start.position))
		w.Int(int(start.intoChunk))
	}
	for _, g := range l.Groups {
		w.Text(string(g.ID.appendWire(nil)))
		w.Int(len(g.Blocks))
		for _, block := range g.Blocks {
			w.Int(block)
		}
	}
	return w
}

// ReadLayout returns what [Scan] stored.
func ReadLayout(store codec.Store) (*Layout, error) {
	data, err := store.Get(layoutKey)
	if err != nil {
		return nil, err
	}
	l := &Layout{}
	r := pack.Reader{Data: data}
	for n := r.Int(); n > 0 && r.Err == nil; n-- {
		l.starts = append(l.starts, blockStart{r.Int(), int64(r.Int()), int64(r.Int()), int64(r.Int())})
	}
	for r.More() {
		g := Group{ID: (&fieldReader{data: r.Text()}).text(true)}
		for n := r.Int(); n > 0 && r.Err == nil; n-- {
			g.Blocks = append(g.Blocks, r.Int())
		}
		l.Groups = append(l.Groups, g)
	}
	return l, r.Err
}

// NumBlocks returns the number of blocks.
func (l *Layout) NumBlocks() int { return len(l.starts) - 1 }

// BlockOf returns the block that holds a frame.
func (l *Layout) BlockOf(frame int) int {
	return sort.Search(l.NumBlocks(), func(i int) bool { return l.starts[i+1].number > frame })
}

// Visit calls visit for each frame of a block. The frame is valid until it returns.
func (l *Layout) Visit(capture io.ReaderAt, block int, visit func(*Frame)) error {
	in := resumeInput(capture, l.starts[block])
	var frame Frame
	for number := l.starts[block].number; number < l.starts[block+1].number; number++ {
		if err := readFrame(in, number, &frame); err != nil {
			return visitError{codec.NewDamage(frame.Offset, fmt.Sprint("frame ", number), err), err}
		}
		visit(&frame)
	}
	return nil
}

// visitError is a Damage that also wraps its cause, so that a caller can recognise a failure of its own reader.
type visitError struct {
	*codec.Damage
	cause error
}

func (e visitError) Unwrap() []error { return []error{e.Damage, e.cause} }
