// Package live follows a running compiler. A [Watcher] follows the files that the compiler
// writes: it gathers the paths of file system events for a moment, and then has the
// library refresh those files. A [Receiver] takes the graphs that the compiler sends over
// TCP: it saves each connection as a BGV file, and has the library refresh that file while
// it grows.
package live

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/parallel"
	"bgvfs/internal/text/plain"
)

// patience is how long events are gathered before an update, so that the many writes of a
// busy compiler cause few updates. The Receiver's waits use it too.
const patience = 100 * time.Millisecond

// Watcher keeps a library in step with its sources.
type Watcher struct {
	library *library.Library
	events  *fsnotify.Watcher
	point   string
	done    chan struct{}
}

// Watch starts a Watcher. It stays out of the mount point.
func Watch(l *library.Library, point string) (*Watcher, error) {
	events, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		return nil, watchError(err)
	}
	w := &Watcher{l, events, point, make(chan struct{})}
	for _, root := range l.Roots() {
		if root.IsPipe {
			continue
		}
		// The parent tells when a source is removed and made again.
		if err := events.Add(filepath.Dir(root.Path)); err != nil && !root.IsDir {
			return nil, errors.Join(watchError(err), events.Close())
		}
	}
	if err := w.update(w.rootPaths()); err != nil { // the sources may have changed since they were indexed
		return nil, errors.Join(err, events.Close())
	}
	w.updateBeside(nil)
	go w.run()
	return w, nil
}

func watchError(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("cannot watch the sources (%w): raise fs.inotify.max_user_watches or max_user_instances with sysctl", err)
	}
	return fmt.Errorf("cannot watch the sources: %w", err)
}

func (w *Watcher) rootPaths() map[string]bool {
	paths := map[string]bool{}
	for _, root := range w.library.Roots() {
		if !root.IsPipe {
			paths[root.Path] = true
		}
	}
	return paths
}

// concerns reports whether a path is within a source, and outside the mount.
func (w *Watcher) concerns(path string) bool {
	return !mounts.Within(path, w.point) &&
		slices.ContainsFunc(w.library.Roots(), func(root library.Root) bool { return root.Holds(path) })
}

func (w *Watcher) run() {
	defer close(w.done)
	changed := map[string]bool{}
	near := map[string]bool{} // all changed paths, as any of them may be a log beside a dump
	var due <-chan time.Time
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			path := filepath.Clean(event.Name)
			if w.concerns(path) {
				changed[path] = true
			}
			if !mounts.Within(path, w.point) {
				near[path] = true
			}
		case <-w.events.Errors: // such as an overflow: events were lost
			maps.Copy(changed, w.rootPaths())
			near["/"] = true
		case <-due:
			if err := w.update(changed); err != nil {
				log.Print(plain.Printable(err.Error()))
			}
			w.updateBeside(near)
			clear(changed)
			clear(near)
			due = nil
		}
		if due == nil && len(near) > 0 {
			due = time.After(patience)
		}
	}
}

// update refreshes the files that are or were at some paths, or under them.
func (w *Watcher) update(paths map[string]bool) (err error) {
	w.unwatch(paths)
	files := map[string]bool{}
	for path := range paths {
		info, statErr := os.Stat(path)
		if statErr == nil && info.Mode().IsRegular() {
			files[path] = true
			continue
		}
		for _, known := range w.library.Known(path) {
			files[known] = true
		}
		// A directory that goes during the walk sends an event of its own.
		_ = w.library.Walk(path, func(dir string) {
			addErr := w.events.Add(dir)
			if addErr != nil && !errors.Is(addErr, os.ErrNotExist) && !errors.Is(addErr, os.ErrPermission) {
				err = watchError(addErr)
			}
		}, func(file string) { files[file] = true })
	}
	sorted := slices.Sorted(maps.Keys(files))
	for _, file := range sorted {
		if info, statErr := os.Lstat(file); statErr == nil && info.Mode().Type() == os.ModeSymlink {
			_ = w.events.Add(file) // a watch on the directory misses changes to the link's target
		}
	}
	_, refreshErr := parallel.Map(context.Background(), sorted, func(_ context.Context, file string) (struct{}, error) {
		_ = w.library.Refresh(file) // the mount's status file tells why a file is not mounted
		return struct{}{}, nil
	})
	return errors.Join(err, refreshErr)
}

// updateBeside watches the folders of the files beside the dumps, and then tells the library
// of some changed paths. In that order no file in a new folder is missed.
func (w *Watcher) updateBeside(paths map[string]bool) {
	for _, folder := range w.library.FoldersBeside() {
		if !mounts.Within(folder, w.point) {
			_ = w.events.Add(folder) // If it does not exist yet, its parent tells when it is made.
		}
	}
	for path := range paths {
		w.library.NoticeBeside(path)
	}
}

// unwatch drops the watches at and under some paths, for update to add again. A watch on a
// directory that has moved would otherwise go on reporting the old path.
func (w *Watcher) unwatch(paths map[string]bool) {
	for _, watched := range w.events.WatchList() {
		for dir := watched; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if paths[dir] {
				_ = w.events.Remove(watched) // it may have gone with its directory
				break
			}
		}
	}
}

// Close stops watching.
func (w *Watcher) Close() error {
	err := w.events.Close()
	<-w.done
	return err
}
