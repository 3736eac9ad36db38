package bgvview

import (
	"context"
	"sync"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/lines"
)

var textMenu = walked("props.txt", func(f folder) tree.Entry {
	entry := file(f.propsText)
	entry.Changing = f.source.Growing
	return entry
})

func (f folder) propsText() ([]byte, error) {
	h, err := f.header()
	if err != nil {
		return nil, err
	}
	return lines.Props(h.group, h.props.props), nil
}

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

var _ tree.Lazy = graphText{}

func (t graphText) Size() (int64, error) { return t.SizeContext(context.Background()) }

func (t graphText) SizeContext(ctx context.Context) (int64, error) {
	if size := t.dump.sizes.get(t.number).bytes; size > 0 {
		return int64(size), nil
	}
	return t.dump.awaitDraft(ctx, t.number)
}

var _ tree.Small = graphText{}

// Lend implements tree.Small, for the first reader. Later ones find it in the kernel.
func (t graphText) Lend(use func([]byte)) {
	var first bool
	t.dump.sizes.update(t.number, func(s *textSize) {
		first = !s.opened && s.bytes <= tree.MaxSmall
		s.opened = true
	})
	if !first {
		return
	}
	t.dump.readAhead(t.number)
	draft, err := t.dump.takeDraft(context.Background(), t.number)
	if err == nil { // the read meets an error again
		use(draft.text)
		draft.release()
	}
}

func (t graphText) ReadAt(p []byte, offset int64) (int, error) {
	return t.ReadAtContext(context.Background(), p, offset)
}

func (t graphText) ReadAtContext(ctx context.Context, p []byte, offset int64) (int, error) {
	t.dump.readAhead(t.number)
	text, err := t.dump.text(ctx, t.number)
	if err != nil {
		return 0, err
	}
	return tree.Bytes(text).ReadAt(p, offset)
}

// text returns a text that stays in the cache, for a reader who takes it in parts.
func (d *Dump) text(ctx context.Context, n int) ([]byte, error) {
	return d.texts.GetContext(d.unlessQuick(ctx, n), n, func(ctx context.Context) ([]byte, int, error) {
		draft, err := d.takeDraft(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		return draft.text, cap(draft.text), nil
	})
}

// draft renders a text for whoever takes it, and returns its size.
func (d *Dump) draft(ctx context.Context, n int) (int64, error) {
	_, err := d.drafts.GetContext(d.unlessQuick(ctx, n), n, func(ctx context.Context) (*buffer, int, error) {
		draft, err := d.renderText(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		return draft, cap(draft.text), nil
	})
	return int64(d.sizes.get(n).bytes), err // the draft may have been taken already
}

// takeDraft returns a text that the caller holds.
func (d *Dump) takeDraft(ctx context.Context, n int) (*buffer, error) {
	if _, err := d.awaitDraft(ctx, n); err != nil {
		return nil, err
	}
	if text, ok := d.drafts.Take(n); ok {
		return text, nil
	}
	return d.renderText(ctx, n)
}

func (d *Dump) renderText(ctx context.Context, n int) (*buffer, error) {
	c, err := d.Contents()
	if err != nil {
		return nil, err
	}
	f := takeFollower(d, n)
	g, _, err := f.decode(ctx, c, n)
	if err != nil {
		return nil, err
	}
	draft := newBuffer(c.estimateText(n))
	draft.text, err = f.writer.AppendGraph(ctx, draft.text, c.Graph(n).Title, ir.New(g))
	if err != nil {
		return nil, err
	}
	d.sizes.update(n, func(s *textSize) { s.bytes = len(draft.text) })
	f.written.release()
	f.written = draft
	f.release()
	return draft, nil
}

func (c *Contents) estimateText(n int) int {
	const bytesPerProp, bytesPerFile = 52, 2048
	return bytesPerProp*c.Graph(n).NodeProps + bytesPerFile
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
