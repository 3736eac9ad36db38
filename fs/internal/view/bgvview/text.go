package bgvview

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/lines"
)

// This part has the dump's directory in text/, where each graph is one file.
//
// Most texts are read once, by grep. So a text is first rendered as a draft, for its
// size or ahead of the reader. The first read, or a listing that expects it, takes the draft
// out of the cache, hands it to the kernel and releases its memory. Only a reader who must
// take a text in parts, as it is large or the kernel has dropped it, puts the text into the
// cache to stay.

var textMenu = view.Walked("props.txt", func(f folder) tree.Entry { return f.changingFile(f.propsText) })

func (f folder) propsText(context.Context) ([]byte, error) {
	h, err := f.header()
	if err != nil {
		return nil, err
	}
	return lines.Props(h.group, h.props.props), nil
}

func (f folder) textDir() tree.Dir { return folderDir{textMenu.For(f), (*Dump).textEntry} }

func (d *Dump) textEntry(child bgv.Child, name string) tree.Entry {
	if child.IsGroup {
		return tree.Entry{Name: name, Dir: folder{d, child.Number}.textDir(), Anchor: true, Changing: d.isGrowing}
	}
	return tree.Entry{Name: name + ".txt", Costly: !d.textProgress.Covers(child.Number), File: d.textFile(child.Number)}
}

// graphText is the content of a graph's text file. It renders the text only when it
// must, because the kernel may still have the text cached, and then asks only for its
// size.
type graphText struct {
	dump   *Dump
	number int
	kept   atomic.Pointer[keptText] // An open file holds its text, whatever the cache evicts.
}

func (d *Dump) textFile(n int) tree.File {
	return func(context.Context) (tree.Content, error) { return &graphText{dump: d, number: n}, nil }
}

func (t *graphText) Size(ctx context.Context) (int64, error) {
	if size := t.dump.sizes.get(t.number).bytes; size > 0 {
		return int64(size), nil
	}
	if t.dump.isLargeText(t.number) {
		text, err := t.text(ctx)
		if err != nil {
			return 0, err
		}
		return text.Size(ctx)
	}
	return t.dump.awaitDraft(ctx, t.number)
}

var (
	_ tree.Small    = (*graphText)(nil)
	_ tree.Foreseen = (*graphText)(nil)
)

// Lend implements tree.Small, for the first reader. Later readers find the text in the kernel's cache.
func (t *graphText) Lend(ctx context.Context, use func([]byte)) {
	texts.Read(t.dump, t.number)
	t.LendAhead(ctx, use)
}

// LendAhead implements tree.Foreseen.
func (t *graphText) LendAhead(ctx context.Context, use func([]byte)) {
	var first bool
	t.dump.sizes.update(t.number, func(s *textSize) {
		first = !s.opened
		s.opened = true
	})
	if !first || t.dump.isLargeText(t.number) {
		return
	}
	draft, err := t.dump.takeDraft(ctx, t.number)
	if err == nil { // the read meets an error again
		use(draft.Bytes)
		draft.Release()
	}
}

func (t *graphText) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	texts.Read(t.dump, t.number)
	text, err := t.text(ctx)
	if err != nil {
		return 0, err
	}
	return text.ReadAt(ctx, p, offset)
}

func (t *graphText) text(ctx context.Context) (*keptText, error) {
	if text := t.kept.Load(); text != nil {
		return text, nil
	}
	text, err := t.dump.keptText(ctx, t.number)
	t.kept.Store(text)
	return text, err
}

// draft renders the text of graph n into d.drafts, unless it is there already, and
// returns the text's size.
func (d *Dump) draft(ctx context.Context, n int) (int64, error) {
	_, err := d.drafts.GetContext(ctx, n, func(ctx context.Context) (*dump.Text, int, error) {
		draft, err := d.renderText(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		return draft, cap(draft.Bytes), nil
	})
	return int64(d.sizes.get(n).bytes), err // the draft may have been taken already
}

func (d *Dump) renderDraftAhead(n, _ int) {
	if !d.sizes.get(n).opened {
		_, _ = d.draft(context.Background(), n)
	}
}

// awaitDraft is like draft, but while another goroutine is rendering the text, it
// renders other planned texts instead of waiting.
func (d *Dump) awaitDraft(ctx context.Context, n int) (int64, error) {
	texts.Help(d, func() bool { return ctx.Err() == nil && d.drafts.Loading(n) })
	return d.draft(ctx, n)
}

// takeDraft returns a text that the caller may release.
func (d *Dump) takeDraft(ctx context.Context, n int) (*dump.Text, error) {
	if _, err := d.awaitDraft(ctx, n); err != nil {
		return nil, err
	}
	if text, ok := d.drafts.Take(n); ok {
		return text, nil
	}
	return d.renderText(ctx, n)
}

func (d *Dump) renderText(ctx context.Context, n int) (*dump.Text, error) {
	c, err := d.Contents()
	if err != nil {
		return nil, err
	}
	text, err := c.Text(ctx, n)
	if err != nil {
		return nil, err
	}
	d.sizes.update(n, func(s *textSize) {
		s.bytes = len(text.Bytes)
		s.renderings++
	})
	return text, nil
}

// textSizes remembers the size of each text, and whether it has been opened, for longer
// than the cache keeps the texts.
type textSizes struct {
	mu  sync.Mutex // guards all
	all []textSize
}

type textSize struct {
	bytes      int // zero until known
	renderings int
	opened     bool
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

// This part keeps the texts that are read in parts. A text cannot be rendered in parts, so
// a reader who takes turns among several, as paste does, needs all of them kept at once.
// Large texts are therefore kept compressed, and only a few are rendered at a time.

// keptText is the text of a graph, either plain or compressed.
type keptText struct{ tree.Content }

// maxRendering bounds the estimated bytes of the large texts that are being rendered. A text
// that is larger still is rendered alone. The decoded graph takes a few times as much again.
const maxRendering = 96 << 20

var rendering = semaphore.NewWeighted(maxRendering)

// isLargeText reports whether a text is too large to give to the kernel whole, or is expected to be.
func (d *Dump) isLargeText(n int) bool {
	return max(d.sizes.get(n).bytes, d.expectedTextSize(n)) > tree.MaxSmall
}

func (d *Dump) expectedTextSize(n int) int {
	c, err := d.Contents()
	if err != nil {
		return 0 // Rendering meets the same error.
	}
	return c.TextSize(n)
}

// keptText returns the text of graph n, and leaves it in the cache.
func (d *Dump) keptText(ctx context.Context, n int) (*keptText, error) {
	return d.texts.GetContext(ctx, n, func(ctx context.Context) (*keptText, int, error) {
		take := d.takeDraft
		if expected := d.expectedTextSize(n); expected > tree.MaxSmall {
			take = d.renderText // Such a text has no draft, which would evict the compressed texts.
			share := int64(min(expected, maxRendering))
			if err := rendering.Acquire(ctx, share); err != nil {
				return nil, 0, err
			}
			defer rendering.Release(share)
		}
		draft, err := take(ctx, n)
		if err != nil {
			return nil, 0, err
		}
		// A small text that had to be rendered again may have been evicted by others of its size.
		if !d.isLargeText(n) && d.sizes.get(n).renderings == 1 {
			return &keptText{tree.Bytes(draft.Bytes)}, cap(draft.Bytes), nil
		}
		defer draft.Release()
		packed := tree.Pack(draft.Bytes)
		return &keptText{packed}, packed.Held(), nil
	})
}
