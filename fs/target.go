package fs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/mounts"
	"bgvfs/fs/internal/view/bgvview"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/names"
)

// subject is what diff and render are pointed at: a graph, or a tree of a model.
type subject struct {
	graph *ir.Graph
	node  []int32 // the one that the target names, if any
	dot   []byte  // of a tree
}

const targetForms = "give FILE:INDEX, or a graph's directory in a mount"

func findSubject(ctx context.Context, target string, options Options) (subject, error) {
	info, err := os.Stat(target)
	if err == nil && info.IsDir() {
		return subjectIn(target)
	}
	if err == nil && filepath.Base(filepath.Dir(mounts.Real(target))) == ".trees" {
		dot, err := os.ReadFile(strings.TrimSuffix(target, filepath.Ext(target)) + ".dot")
		return subject{dot: dot}, err
	}
	source := target
	n := -1
	if colon := strings.LastIndexByte(target, ':'); err != nil && colon > 0 {
		if number, ok := names.Number(target[colon+1:]); ok {
			source = target[:colon]
			n = number
		}
	}
	dumps, err := Open(ctx, source, options)
	if err != nil {
		return subject{}, err
	}
	defer dumps.Close()
	s, err := dumps.subject(n)
	if err != nil {
		return subject{}, fmt.Errorf("%s: %w", source, err)
	}
	return s, nil
}

// subject returns graph or tree n. A negative n stands for the only graph.
func (d *Dumps) subject(n int) (s subject, err error) {
	if d.library.Roots()[0].IsDir {
		return s, errors.New("is a directory; " + targetForms)
	}
	dump := d.library.Dumps()[0].View
	graphs, isBGV := dump.(*bgvview.Dump)
	if !isBGV {
		var dot strings.Builder
		path := "trees/" + strconv.Itoa(n) + ".dot"
		if _, err := d.find(path); err != nil {
			return s, fmt.Errorf("no such graph or tree in %s; %s", dump.Overview().Contents, targetForms)
		}
		err = d.Cat(&dot, path)
		return subject{dot: []byte(dot.String())}, err
	}
	contents, err := graphs.Contents()
	if err != nil {
		return s, err
	}
	if n < 0 && contents.NumGraphs() != 1 {
		return s, fmt.Errorf("it has %s; %s", dump.Overview().Contents, targetForms)
	}
	s.graph, err = graphs.Graph(max(n, 0))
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
	file, err := os.Open(filepath.Join(dir, "graph.bgv"))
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
