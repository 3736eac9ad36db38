// This file keeps the compilations of the mounted dumps, and has the one rule for what a change
// outdates. The dumps of one directory are joined together with the files beside them, and the join
// lasts until a file in that directory comes, goes or grows. A snapshot puts the joins together,
// which reads nothing, and lasts until any change. Rendered files outlast both: see [view.Files].
//
// Joins and snapshots lie outside the cache's budget, where the graphs that are decoded for a table
// or a query would evict them.

package library

import (
	"context"
	"slices"

	"bgvfs/cache"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/internal/graal/beside"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/parallel"
)

// joinKey parts the dumps of one directory. Each source is a run of its own, and so is each output.
type joinKey struct {
	run, output string
}

// join is some dumps of one directory, or else some logs. Their VMs are found at first use.
type join struct {
	run     string
	sources []*run.Source
	logs    []*run.File
	vms     *cache.Table[struct{}, []*run.VM]
}

// snapshot is the library between two changes.
type snapshot struct {
	dumps   []*Dump
	holders map[*run.Source]*view.Mounted
	joins   map[*Dump]*join
	indexes *cache.Table[Scope, *methodview.Index]
}

// everyDirectory stands for all directories, to each of which the files of Options.With are offered.
const everyDirectory = ""

// outdate drops what was made of the files in the directory of a VM. It needs mu. It must be called
// before the lifetime of a dump ends, so that whoever sees the end is given no view of that dump.
func (l *Library) outdate(directory string) {
	if directory == everyDirectory {
		clear(l.joins)
	}
	delete(l.joins, directory)
	l.present.Store(nil)
	l.changes.Add(1)
}

func (l *Library) noticeChangeIn(directory string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outdate(directory)
}

func (l *Library) snapshot() *snapshot {
	if s := l.present.Load(); s != nil {
		return s
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.present.Load() == nil {
		l.present.Store(l.newSnapshot())
	}
	return l.present.Load()
}

// newSnapshot needs mu.
func (l *Library) newSnapshot() *snapshot {
	s := &snapshot{dumps: l.dumps(), indexes: cache.Unbudgeted[Scope, *methodview.Index]()}
	s.holders = make(map[*run.Source]*view.Mounted, len(s.dumps))
	s.joins = make(map[*Dump]*join, len(s.dumps))
	isNew := map[*join]bool{}
	for _, d := range s.dumps {
		if d.Graphs == nil && d.Log == nil {
			continue
		}
		key := joinKey{run: d.Run}
		if d.IsOutput {
			key.output = d.Name
		}
		directory := run.DirectoryOf(d.Path)
		if l.joins[directory] == nil {
			l.joins[directory] = map[joinKey]*join{}
		}
		joins := l.joins[directory]
		if joins[key] == nil {
			joins[key] = &join{run: d.Run, vms: cache.Unbudgeted[struct{}, []*run.VM]()}
			isNew[joins[key]] = true
		}
		j := joins[key]
		if isNew[j] {
			j.add(d)
		}
		s.joins[d] = j
		if d.Graphs != nil {
			s.holders[d.Graphs] = &d.Mounted
		}
	}
	return s
}

func (j *join) add(d *Dump) {
	if d.Log != nil {
		j.logs = append(j.logs, d.Log.File)
	} else {
		j.sources = append(j.sources, d.Graphs)
	}
}

// Run returns the compilations of a scope as they are now. A compilation is the same in every scope
// that has it. An output is in no scope but its own directory. Run leaves out a dump that goes
// before it has been read.
func (l *Library) Run(ctx context.Context, scope Scope) (*run.Run, error) {
	x, err := l.indexOf(ctx, scope)
	if err != nil {
		return nil, err
	}
	return x.Run, nil
}

func (l *Library) indexOf(ctx context.Context, scope Scope) (*methodview.Index, error) {
	return tree.WithoutGone(ctx, func(ctx context.Context) (*methodview.Index, error) {
		s := l.snapshot()
		return s.indexes.GetContext(ctx, scope, func(ctx context.Context) (*methodview.Index, int, error) {
			x, err := l.newIndex(ctx, s, scope)
			return x, 0, err
		})
	})
}

func (l *Library) newIndex(ctx context.Context, s *snapshot, scope Scope) (*methodview.Index, error) {
	var dumps []*view.Mounted
	var inScope join
	var joins []*join
	isNeeded := map[*join]bool{}
	for _, d := range s.dumps {
		if !scope.Holds(d.Run, d.Name) || d.IsOutput && d.Name != scope.Path {
			continue
		}
		dumps = append(dumps, &d.Mounted)
		j := s.joins[d]
		if j == nil {
			continue
		}
		inScope.add(d)
		if !isNeeded[j] {
			isNeeded[j] = true
			joins = append(joins, j)
		}
	}
	byJoin, err := parallel.Map(ctx, joins, l.vmsOf)
	if err != nil {
		return nil, err
	}
	vms := lists.Where(slices.Concat(byJoin...), func(vm *run.VM) bool {
		return vm.HasDumps() || slices.ContainsFunc(inScope.logs, vm.HasJoined)
	})
	return methodview.NewIndex(run.Of(inScope.sources, vms), dumps, s.holders, l.methods), nil
}

func (l *Library) vmsOf(ctx context.Context, j *join) ([]*run.VM, error) {
	return j.vms.GetContext(ctx, struct{}{}, func(ctx context.Context) ([]*run.VM, int, error) {
		if len(j.sources) == 0 {
			files := slices.SortedFunc(slices.Values(slices.Concat(j.logs, l.filesBeside(everyDirectory))), beside.Compare)
			vms, err := run.JoinLogs(ctx, j.run, files)
			return vms, 0, err
		}
		vms, err := run.Join(ctx, j.sources, l.filesBeside(j.sources[0].Directory))
		return vms, 0, err
	})
}

// Compilations returns the compilations of a dump of compiler graphs, each with the VM and the fate that it
// has in the tables. Unlike Graphs.Compilations, it reads the other dumps and the logs.
func (d *Dump) Compilations(ctx context.Context) ([]run.Compilation, error) {
	own, err := d.Graphs.Compilations(ctx)
	if err != nil {
		return nil, err
	}
	whole, err := d.library.Run(ctx, Scope{})
	if err != nil {
		return nil, err
	}
	own = slices.Clone(own)
	for i := range own {
		if joined := whole.Holding(own[i].Graphs[0]); joined != nil { // The dump may have been withdrawn.
			own[i].Fate = joined.Fate
			own[i].VM = joined.VM
			own[i].ID = joined.ID
		}
	}
	return own, nil
}
