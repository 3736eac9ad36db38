package bgvview

import (
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
)

var textMenu = walked("props.txt", func(f folder) tree.Entry {
	return f.growingFile(f.key(), "props.txt", func(*Contents) ([]byte, error) {
		h, err := f.header()
		if err != nil {
			return nil, err
		}
		return lines.Props(h.group, h.props.props), nil
	})
})

func (f folder) textDir() tree.Dir { return folderDir{menuDir[folder]{textMenu, f}, (*Dump).textEntry} }

func (d *Dump) textEntry(m bgv.Member, name string) tree.Entry {
	if m.IsGroup {
		return tree.Entry{Name: name, Dir: folder{d, m.Number}.textDir(), Anchor: true, Changing: d.source.Growing}
	}
	return tree.Entry{Name: name + ".txt", Costly: !d.ahead.covers(m.Number), File: d.textFile(m.Number)}
}

// graphText is rendered only when it must be: the kernel may still hold it, and
// ask for no more than its size.
type graphText struct {
	dump   *Dump
	number int
}

func (d *Dump) textFile(n int) tree.File {
	return func() (tree.Content, error) { return graphText{d, n}, nil }
}

func (t graphText) Size() (int64, error) {
	if size := t.dump.sizes.get(t.number).bytes; size > 0 {
		return int64(size), nil
	}
	text, err := t.dump.awaitText(t.number)
	return int64(len(text)), err
}

var _ tree.Small = graphText{}

// Whole implements tree.Small, for the first reader. Later ones find it in the kernel.
func (t graphText) Whole() []byte {
	var first bool
	t.dump.sizes.update(t.number, func(s *textSize) {
		first = !s.opened && s.bytes <= tree.MaxSmall
		s.opened = true
	})
	if !first {
		return nil
	}
	text, _ := t.dump.readText(t.number) // the read meets an error again
	return text
}

func (t graphText) ReadAt(p []byte, offset int64) (int, error) {
	text, err := t.dump.readText(t.number)
	if err != nil {
		return 0, err
	}
	return tree.Bytes(text).ReadAt(p, offset)
}

func (d *Dump) text(n int) ([]byte, error) {
	return d.texts.Get(n, func() (text []byte, size int, err error) {
		c, err := d.Contents()
		if err == nil {
			err = c.Visit(n, func(g *ir.Graph) { text = lines.Graph(c.Graph(n).Title, g) })
		}
		if err == nil {
			d.sizes.update(n, func(s *textSize) { s.bytes = len(text) })
		}
		return text, cap(text), err
	})
}

// textSizes outlive the texts in the cache.
type textSizes struct {
	mu  sync.Mutex // guards all
	all []textSize
}

type textSize struct {
	bytes  int // zero until known
	opened bool
}

func (s *textSizes) update(n int, change func(*textSize)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, make([]textSize, max(0, n+1-len(s.all)))...)
	change(&s.all[n])
}

func (s *textSizes) get(n int) (size textSize) {
	s.update(n, func(known *textSize) { size = *known })
	return size
}
