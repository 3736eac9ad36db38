package fs

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

const keptFaults = 20

// noteFault logs an error that no caller could be told in words, and keeps it
// for status. An error that repeats is neither moved nor logged again.
func (m *Mounted) noteFault(err error) {
	message := err.Error()
	if !slices.Contains(m.faults.All(), message) {
		log.Print(plain.Printable(message))
		m.faults.Put(message, message)
	}
}

func (m *Mounted) status(ctx context.Context) ([]byte, error) {
	patient, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	var status plain.Info
	used, budget := m.dumps.cache.Usage()
	status.Count("pid", os.Getpid())
	status.Add("index", m.dumps.library.IndexLocation())
	status.Add("cache", humanize.IBytes(uint64(used))+" of "+humanize.IBytes(uint64(budget)))
	status.Add("out", m.out)
	if m.options.Watch {
		for _, root := range m.dumps.library.Roots() {
			if !root.IsPipe {
				status.Add("watching", root.Path)
			}
		}
	}
	if m.listener != nil {
		status.Add("listening", m.listener.Addr().String())
	}
	filesBeside := m.dumps.filesBeside(patient)
	for _, s := range m.dumps.library.States() {
		if s.Damage != nil {
			status.Add("container", fmt.Sprintf("%s: %v", s.Path, s.Damage))
			continue
		}
		if s.Dump == nil {
			status.Add("left out", fmt.Sprintf("%s: %v", s.Path, s.Err))
			continue
		}
		overview := s.Dump.View.Overview()
		state := cmp.Or(overview.Problem, "complete")
		if s.Dump.Log != nil {
			state = s.Dump.Log.State(patient)
		}
		if err := s.Stale(); err != nil {
			state = err.Error()
			if s.Dump.Version == 0 {
				state += "; mount again, or use --watch"
			}
		}
		status.Add("dump", fmt.Sprintf("%s (%s, %s, from %s): %s", s.Dump.Name, s.Dump.Format, overview.Contents, s.Path, state))
	}
	for _, f := range filesBeside {
		status.Add("beside", fmt.Sprintf("%s (%s): %s", f.Path, f.Kind.Name, f.State()))
	}
	if m.inbox != nil {
		for _, result := range m.inbox.Results() {
			status.Add("inbox", result)
		}
	}
	for _, fault := range m.faults.All() {
		status.Add("error", fault)
	}
	return status, nil
}

// joinPatience is how long status waits to learn whether the logs can be joined.
const joinPatience = 5 * time.Second

// filesBeside returns the files beside the dumps, once the tables have tried to join them.
func (d *Dumps) filesBeside(ctx context.Context) []*run.File {
	files := d.library.FilesBeside()
	hasProfile := slices.ContainsFunc(d.library.Logs(), func(log *library.Dump) bool { return log.Log.File.Kind.IsProfile })
	if hasProfile || slices.ContainsFunc(files, func(f *run.File) bool { return f.Kind.Join != nil }) {
		_, _ = d.library.Run(ctx, library.Scope{}) // On a failure the files say that they are not read yet.
	}
	return files
}
