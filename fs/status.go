package fs

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"bgvfs/internal/plain"
)

// faults are the latest errors that no caller could be told in words.
type faults struct {
	mu     sync.Mutex
	latest []string
}

func (f *faults) note(err error) {
	const kept = 20
	f.mu.Lock()
	defer f.mu.Unlock()
	if message := err.Error(); !slices.Contains(f.latest, message) {
		log.Print(plain.Printable(message))
		f.latest = append(f.latest[max(0, len(f.latest)+1-kept):], message)
	}
}

func (f *faults) list() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.latest)
}

func (m *Mounted) status() ([]byte, error) {
	var status plain.Info
	used, budget := m.dumps.cache.Usage()
	status.Count("pid", os.Getpid())
	status.Add("index", m.dumps.library.IndexLocation())
	status.Add("cache", humanize.IBytes(uint64(used))+" of "+humanize.IBytes(uint64(budget)))
	status.Add("out", m.out)
	if m.options.Watch {
		for _, root := range m.dumps.library.Roots() {
			status.Add("watching", root.Path)
		}
	}
	if m.listener != nil {
		status.Add("listening", m.listener.Addr().String())
	}
	for _, s := range m.dumps.library.States() {
		if s.Dump == nil {
			status.Add("left out", fmt.Sprintf("%s: %v", s.Path, s.Err))
			continue
		}
		overview := s.Dump.View.Overview()
		state := cmp.Or(overview.Problem, "complete")
		if err := s.Stale(); err != nil {
			if state = err.Error(); s.Dump.Version == 0 {
				state += "; mount again, or use --watch"
			}
		}
		status.Add("dump", fmt.Sprintf("%s (%s, %s, from %s): %s", s.Dump.Name, s.Dump.Format, overview.Contents, s.Path, state))
	}
	for _, result := range m.inbox.Results() {
		status.Add("inbox", result.Name+": "+result.Outcome)
	}
	for _, fault := range m.faults.list() {
		status.Add("error", fault)
	}
	return status, nil
}
