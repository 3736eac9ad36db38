package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/text/names"
)

// subject is what diff and render are pointed at: a graph, or a tree of a model.
type subject struct {
	graph *ir.Graph
	index int     // index is the graph's number in its dump.
	node  []int32 // node has the id of the node that the target names, if it names any.
	dot   []byte  // dot is the drawing of a tree.
	file  string  // file is what the graph or the tree was read from.
}

const targetForms = "give FILE:INDEX, FILE:last, FILE:TITLE, or a graph's directory in a mount"

func findSubject(ctx context.Context, target string, options Options) (subject, error) {
	info, err := os.Stat(target)
	if err == nil && info.IsDir() {
		return subjectIn(target)
	}
	if err == nil && isMountedTree(target) {
		dot, err := os.ReadFile(strings.TrimSuffix(target, filepath.Ext(target)) + ".dot")
		return subject{dot: dot, file: target}, err
	}
	source, name := splitTarget(target)
	file := source
	if mounted, ok := mountedDumpAt(source); ok {
		if file, err = mounted.file(); err != nil {
			return subject{}, err
		}
	}
	dumps, err := Open(ctx, file, options)
	if err != nil {
		return subject{}, err
	}
	defer dumps.Close()
	s, err := dumps.subject(ctx, name)
	if err != nil {
		return subject{}, fmt.Errorf("%s: %w", source, err)
	}
	return s, nil
}

func isMountedTree(path string) bool {
	return filepath.Base(filepath.Dir(mounts.Real(path))) == ".trees"
}

// splitTarget splits FILE:NAME. Both may hold colons, so the longest FILE that exists wins.
func splitTarget(target string) (source, name string) {
	if exists(target) {
		return target, ""
	}
	if file, member, ok := library.SplitMember(target); ok {
		member, name, _ = strings.Cut(member, ":")
		return file + "/" + member, name
	}
	last := strings.LastIndexByte(target, ':')
	for colon := last; colon > 0; colon = strings.LastIndexByte(target[:colon], ':') {
		if exists(target[:colon]) || library.IsStdin(target[:colon]) {
			return target[:colon], target[colon+1:]
		}
	}
	if last > 0 && !strings.Contains(target[last:], "/") {
		return target[:last], target[last+1:]
	}
	return target, ""
}

// isWholeSource reports whether a target that is no file of its own is standard
// input or a part of a container, rather than a graph in one.
func isWholeSource(target string) bool {
	_, member, isMember := library.SplitMember(target)
	return library.IsStdin(target) || isMember && !strings.Contains(member, ":")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// subject returns the graph or tree with a name. No name stands for the only graph.
func (d *Dumps) subject(ctx context.Context, name string) (s subject, err error) {
	only, err := d.library.Only()
	if only == nil {
		return s, cmp.Or(err, errors.New("is a directory; "+targetForms))
	}
	dump := only.View
	if only.Graphs == nil {
		var dot strings.Builder
		path := "trees/" + name + ".dot"
		_, isNumber := names.Number(name)
		if _, err := d.find(path); err != nil || !isNumber {
			return s, fmt.Errorf("no such graph or tree in %s; give FILE:INDEX, or a graph's directory in a mount", dump.Overview().Contents)
		}
		err = d.Cat(&dot, path)
		return subject{dot: []byte(dot.String()), file: only.Path}, err
	}
	contents, err := only.Graphs.Contents()
	if err != nil {
		return s, err
	}
	if name == "" && contents.NumGraphs() != 1 {
		return s, fmt.Errorf("it has %s; %s", dump.Overview().Contents, targetForms)
	}
	n, err := graphNamed(ctx, contents, cmp.Or(name, "0"))
	if err != nil {
		return s, err
	}
	s.index = n
	s.file = only.Path
	s.graph, err = contents.Graph(ctx, n)
	return s, err
}

// subjectIn reads the mounted directory of a graph, or of a node.
func subjectIn(target string) (s subject, err error) {
	dir := mounts.Real(target)
	if parent := filepath.Dir(dir); filepath.Base(parent) == "nodes" {
		number, _, _ := strings.Cut(filepath.Base(dir), "-")
		if id, err := strconv.ParseInt(number, 10, 32); err == nil {
			s.node = []int32{int32(id)}
			dir = filepath.Dir(parent)
		}
	}
	prefix, _, _ := strings.Cut(filepath.Base(dir), "-")
	if index, err := strconv.Atoi(prefix); err == nil {
		s.index = index
	}
	s.file = filepath.Join(dir, "graph.bgv")
	file, err := os.Open(s.file)
	if errors.Is(err, os.ErrNotExist) {
		return s, fmt.Errorf("%s is not a graph: %s", target, targetForms)
	}
	if err != nil {
		return s, err
	}
	defer file.Close()
	for decoder := bgv.NewDecoder(file); s.graph == nil; {
		record, err := decoder.Next()
		if errors.Is(err, io.EOF) {
			err = errors.New("it holds no graph")
		}
		if err != nil {
			return s, fmt.Errorf("%s: %w", file.Name(), err)
		}
		if record.Graph != nil {
			s.graph = ir.New(record.Graph)
		}
	}
	return s, nil
}
