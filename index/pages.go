package index

import (
	"io"
	"strconv"

	"bgvfs/codec"
)

// A compressed or converted stream cannot be read at an offset directly, so it is read
// back in pages of 512 KiB, which are cached. The index has a record for each page,
// whose first byte gives its kind:
//
//   - pageRestart, for gzip: the record is a restart point at or before the page, and
//     the page is inflated again from the source file.
//   - pageHeld: the record is the page itself, which the database compresses. This
//     serves the other compressions, for which there are no restart points, the output
//     of a mirror, and members that cannot be read from their container.
const (
	pageSize = 512 << 10
	// firstPageRoom is the initial size of the page buffer, so that each small member
	// of a container does not allocate a whole page.
	firstPageRoom = 16 << 10
	// maxRunUp is the furthest that a restart point may lie before its page. A page
	// with no restart point so near is held instead.
	maxRunUp = 4 << 20

	pageHeld    = 'h'
	pageRestart = 'r'
)

func pageKey(page int64) string { return ".p" + strconv.FormatInt(page, 10) }

// pager is a reader of a stream that stores a record for each page.
type pager struct {
	from   io.Reader
	gzip   *gunzipper // may be nil
	sink   codec.Sink
	record []byte // a kind, and then the page
	unread []byte
	size   int64
	err    error
}

func (p *pager) Read(dst []byte) (int, error) {
	for len(p.unread) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.nextPage()
	}
	n := copy(dst, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *pager) nextPage() {
	if p.record == nil {
		p.record = make([]byte, 1+firstPageRoom)
		p.record[0] = pageHeld
	}
	n := 0
	for n < pageSize && p.err == nil {
		if 1+n == len(p.record) {
			p.record = append(p.record, make([]byte, pageSize-n)...)
		}
		var more int
		more, p.err = p.from.Read(p.record[1+n:])
		n += more
	}
	start := p.size
	record := p.record[:1+n]
	p.size += int64(n)
	p.unread = record[1:]
	if n == 0 {
		return
	}
	if p.gzip != nil {
		if point := p.gzip.pointBefore(start); start-point.uncompressed <= maxRunUp {
			record = point.appendTo([]byte{pageRestart})
		}
	}
	if err := p.sink.Put(pageKey(start/pageSize), record); err != nil {
		p.err = err
		p.unread = nil
	}
}

func (s *Source) readPages(dst []byte, offset int64) error {
	for len(dst) > 0 {
		number := offset / pageSize
		page, err := s.pages.Get(number, func() ([]byte, int, error) {
			page, err := s.loadPage(number)
			return page, cap(page), err
		})
		if err != nil {
			return err
		}
		n := copy(dst, page[offset%pageSize:])
		dst = dst[n:]
		offset += int64(n)
	}
	return nil
}

func (s *Source) loadPage(number int64) ([]byte, error) {
	record, err := s.Get(pageKey(number))
	if err != nil {
		return nil, err
	}
	if record[0] == pageHeld {
		return record[1:], nil
	}
	start := number * pageSize
	point := parseRestartPoint(record[1:])
	compressed, size := s.packedBytes()
	stream := resumeGunzip(compressed, size, point)
	page := make([]byte, min(pageSize, s.stream.StreamBytes-start))
	_, err = io.CopyN(io.Discard, stream, start-point.uncompressed)
	if err == nil {
		_, err = io.ReadFull(stream, page)
	}
	return page, err
}
