package fs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	iofs "io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/internal/graal/dump"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/spool"
	"bgvfs/internal/text/names"
)

// This file says what an argument of a command names. An argument is SOURCE or SOURCE:NAME. The
// source is a file, a directory, a member of an archive, a pipe, or a path in a mount (mounted.go).
// The name is that of a graph or a tree, or else a path as bgvfs cat takes it.

const graphForms = "give FILE:INDEX, FILE:last, FILE:TITLE, or a graph's directory in a mount"

// target is what an argument names. A mount describes a target without the help of this process,
// and serves many of its files, so such a target has no Dump until it is opened.
type target struct {
	locate.Thing
	argument string
	source   string // is the argument without its name
	options  Options

	mount *mountedPath // is nil unless the source is in a mount
	dumps *Dumps       // is nil until the target is opened
	// several says why an archive stands for no single dump.
	several error
	// alsoRead are the files besides the dumps that an output tells of.
	alsoRead []string
}

// resolve returns what an argument names. The caller closes it.
func resolve(ctx context.Context, argument string, options Options) (*target, error) {
	source, name := splitArgument(argument)
	mount, err := askMount(source)
	if err != nil {
		return nil, err
	}
	t := &target{argument: argument, source: source, options: options, mount: mount}
	if mount != nil {
		t.Part = mount.Part
	}
	if mount == nil || name != "" {
		err = t.open(ctx)
	}
	// The name of a member may hold colons too, and only the index can tell where it ends.
	for rest := name; err != nil && rest != "" && outerFile(source) != source; {
		var more string
		more, rest, _ = strings.Cut(rest, ":")
		t.source += ":" + more
		if t.open(ctx) == nil {
			name = rest
			err = nil
		}
	}
	if err == nil && name != "" {
		err = t.narrow(ctx, name)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// splitArgument splits SOURCE:NAME. Both may hold colons, so the longest source that exists wins.
func splitArgument(argument string) (source, name string) {
	if exists(argument) {
		return argument, ""
	}
	if file, member, ok := library.SplitMember(argument); ok {
		member, name, _ = strings.Cut(member, ":")
		return file + "/" + member, name
	}
	last := strings.LastIndexByte(argument, ':')
	for colon := last; colon > 0; colon = strings.LastIndexByte(argument[:colon], ':') {
		if exists(argument[:colon]) || spool.IsStdin(argument[:colon]) {
			return argument[:colon], argument[colon+1:]
		}
	}
	if last > 0 && !strings.Contains(argument[last:], "/") {
		return argument[:last], argument[last+1:]
	}
	return argument, ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// outerFile returns the archive that a path leads into, or else the path.
func outerFile(path string) string {
	archive, _, _ := library.SplitMember(path)
	return cmp.Or(archive, path)
}

// open has the target's dumps indexed in this process, unless that is done.
func (t *target) open(ctx context.Context) (err error) {
	switch {
	case t.dumps != nil:
		return nil
	case t.mount != nil:
		return t.reopen(ctx)
	}
	if t.dumps, err = t.options.open(ctx, library.Options{Sources: []string{t.source}}); err != nil {
		return err
	}
	l := t.dumps.library
	t.Part = locate.Part{Kind: locate.Run, Names: []string{"dumps", l.Start()}}
	var only *library.Dump
	if only, t.several = l.Only(); only != nil {
		t.become(only)
		t.dumps.isSavedModel = l.Roots()[0].IsDir
	}
	return nil
}

// reopen opens a target in a mount. Its dumps have the same paths in this process.
func (t *target) reopen(ctx context.Context) (err error) {
	if t.dumps, err = t.mount.reopen(ctx, t.options); err != nil {
		return err
	}
	t.dumps.isPart = t.Kind != locate.Run && t.Kind != locate.Dump
	t.Dump, _ = t.dumps.library.DumpAt(strings.Split(t.mount.Holder, "/"))
	return nil
}

func (t *target) close() {
	if t.dumps != nil {
		t.dumps.Close()
	}
}

func (t *target) become(dump *library.Dump) {
	t.Thing = locate.Thing{Dump: dump, Part: locate.Part{Kind: locate.Dump, Number: bgv.NoGroup}}
}

// fault returns an error that starts with the source.
func (t *target) fault(err error) error { return fmt.Errorf("%s: %w", t.source, err) }

// start returns the directory of an opened target in its own tree, with a slash at its end.
func (t *target) start() string { return cmp.Or(t.Path(), "dumps") + "/" }

// find follows a path from an opened target.
func (t *target) find(ctx context.Context, path string) (locate.Thing, error) {
	return t.dumps.finder().Find(ctx, t.start()+path)
}

// openDump opens the target for a command that needs one dump. A run that has only one dump stands
// for it. The refusal is for any other directory.
func (t *target) openDump(ctx context.Context, refusal error) error {
	if t.Kind == locate.Run && t.dumps == nil && len(t.mount.Dumps) != 1 {
		return t.fault(refusal)
	}
	if err := t.open(ctx); err != nil || t.Dump != nil {
		return err
	}
	if all := t.dumps.library.Dumps(); t.Kind == locate.Run && len(all) == 1 {
		t.become(all[0])
		return nil
	}
	return t.fault(cmp.Or(t.several, refusal))
}

// narrow makes an opened target what a name stands for within it. The name of a graph or a tree
// comes before a path, as a title may hold any character.
func (t *target) narrow(ctx context.Context, name string) error {
	t.dumps.isPart = true
	atPath, pathErr := t.find(ctx, name)
	if t.Kind != locate.Dump && pathErr == nil {
		t.Thing = atPath
		return nil
	}
	looksLikePath := strings.Contains(name, "/")
	err := t.openDump(ctx, fmt.Errorf("is a directory with no %q in it; %s", name, graphForms))
	if err != nil && !looksLikePath {
		return err
	}
	if t.Kind != locate.Dump {
		return t.fault(locate.Explain(name, pathErr))
	}
	named, err := t.graphOrTree(ctx, name)
	switch {
	case err == nil:
		t.Thing = named
	case pathErr == nil:
		t.Thing = atPath
	case looksLikePath && errors.As(err, new(noTitle)):
		return t.fault(locate.Explain(name, pathErr))
	default:
		return t.fault(err)
	}
	return nil
}

// graphOrTree returns the graph or the tree that a name stands for in the target's dump.
func (t *target) graphOrTree(ctx context.Context, name string) (locate.Thing, error) {
	if t.Dump.Graphs == nil {
		thing, err := t.find(ctx, "nodes/"+name)
		if thing.Kind != locate.Tree && (err == nil || errors.Is(err, iofs.ErrNotExist)) {
			err = t.errNoGraph()
		}
		return thing, err
	}
	contents, err := t.Dump.Graphs.Contents()
	if err != nil {
		return locate.Thing{}, err
	}
	n, err := graphNamed(ctx, contents, name)
	if err == nil && n >= contents.NumGraphs() {
		_, err = contents.Graph(ctx, n) // Its error says how many graphs there are.
	}
	if err != nil {
		return locate.Thing{}, err
	}
	return t.find(ctx, strconv.Itoa(n))
}

func (t *target) errNoGraph() error {
	return fmt.Errorf("no such graph or tree in %s; give FILE:INDEX, or a graph's directory in a mount", t.Dump.View.Overview().Contents)
}

// hasOneGraph reports whether the target is an opened dump of a single graph.
func (t *target) hasOneGraph() bool {
	if t.Kind != locate.Dump || t.Dump == nil || t.Dump.Graphs == nil {
		return false
	}
	contents, err := t.Dump.Graphs.Contents() // Whoever reads the dump meets the error again.
	return err == nil && contents.NumGraphs() == 1
}

// graph decodes the graph that the target is, or that holds its node. A dump of a single graph
// stands for that graph.
func (t *target) graph(ctx context.Context) (*ir.Graph, error) {
	if t.Kind == locate.Run || t.Kind == locate.Dump {
		if err := t.narrowToOnlyGraph(ctx); err != nil {
			return nil, err
		}
	}
	if t.Kind != locate.Graph && t.Kind != locate.Node {
		return nil, t.errNotGraph()
	}
	load := t.Load
	if load == nil {
		load = t.loadMounted
	}
	g, err := load(ctx)
	if err != nil {
		return nil, t.fault(err)
	}
	return g, nil
}

func (t *target) errNotGraph() error {
	return fmt.Errorf("%s is not a graph: %s", t.argument, graphForms)
}

func (t *target) narrowToOnlyGraph(ctx context.Context) error {
	err := t.openDump(ctx, errors.New("is a directory; "+graphForms))
	switch {
	case err != nil:
		return err
	case t.Dump.Graphs == nil:
		return t.fault(t.errNoGraph())
	case !t.hasOneGraph():
		return t.fault(fmt.Errorf("it has %s; %s", t.Dump.View.Overview().Contents, graphForms))
	}
	return t.narrow(ctx, "0")
}

// loadMounted decodes the graph from its export, so that the rest of the dump need not be indexed.
func (t *target) loadMounted(ctx context.Context) (*ir.Graph, error) {
	dir := t.Names
	if t.Kind == locate.Node {
		dir = dir[:len(dir)-len([]string{"nodes", "ID"})]
	}
	export, err := t.read(ctx, path.Join(path.Join(dir...), "graph.bgv"))
	if err != nil {
		return nil, err
	}
	for decoder := bgv.NewDecoder(bytes.NewReader(export)); ; {
		record, err := decoder.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it holds no graph")
		}
		if err != nil {
			return nil, err
		}
		if record.Graph != nil {
			return ir.New(record.Graph), nil
		}
	}
}

// read returns a file by its path in the directory of the target's dump.
func (t *target) read(ctx context.Context, name string) ([]byte, error) {
	if t.Dump == nil {
		return t.mount.read(path.Join("dumps", t.mount.Holder, name))
	}
	var content bytes.Buffer
	err := copyFile(ctx, &content, t.Dump, name)
	return content.Bytes(), err
}

// filesRead returns the files that decide who may read what is made of the target.
func (t *target) filesRead() []string {
	if t.Dump == nil {
		return append(t.alsoRead, t.source)
	}
	dumps := []*library.Dump{t.Dump}
	if t.mount != nil {
		dumps = t.dumps.library.Dumps()
	}
	files := t.alsoRead
	for _, dump := range dumps {
		files = append(files, dump.File().Location())
	}
	return files
}

// compilations returns the compilations of an opened target. Those of a part have a graph in it.
func (t *target) compilations(ctx context.Context) ([]*run.Compilation, error) {
	whole, err := t.dumps.library.Run(ctx, library.Scope{})
	if err != nil {
		return nil, err
	}
	if t.dumps.isPart {
		return t.Among(whole.Compilations), nil
	}
	return whole.Compilations, nil
}

// listedTitles is how many graphs the error for an ambiguous name lists.
const listedTitles = 12

// graphNamed returns the number of the graph that the NAME of FILE:NAME stands for.
func graphNamed(ctx context.Context, contents *dump.Contents, name string) (int, error) {
	if name == "last" {
		return lastIR(ctx, contents)
	}
	digits, fromEnd := strings.CutPrefix(name, "-")
	n, isNumber := names.Number(digits)
	switch {
	case !isNumber:
		return graphTitled(ctx, contents, name)
	case !fromEnd:
		return n, nil
	case n == 0 || n > contents.NumGraphs():
		return 0, fmt.Errorf("there is no graph %s: the last is -1, and the dump has %d", name, contents.NumGraphs())
	}
	return contents.NumGraphs() - n, nil
}

func lastIR(ctx context.Context, contents *dump.Contents) (int, error) {
	n, err := contents.LastIR(ctx, bgv.NoGroup)
	if n == dump.None && err == nil {
		return 0, errors.New("it has no IR graph; FILE:-1 is the last graph of any kind")
	}
	return n, err
}

// noTitle is the error for a text that no graph has in its title.
type noTitle string

func (text noTitle) Error() string {
	return fmt.Sprintf("no graph has %q in its title; bgvfs cat FILE graphs.tsv lists them", string(text))
}

// graphTitled returns the only graph whose title contains a text. If several do, a graph whose
// whole title is the text wins, and then IR wins over a tree.
func graphTitled(ctx context.Context, contents *dump.Contents, text string) (int, error) {
	var found []int
	for n := range contents.NumGraphs() {
		if strings.Contains(contents.Entry(n).Title, text) {
			found = append(found, n)
		}
	}
	if len(found) == 0 {
		return 0, noTitle(text)
	}
	exact := slices.DeleteFunc(slices.Clone(found), func(n int) bool { return contents.Entry(n).Title != text })
	if len(exact) > 0 {
		found = exact
	}
	var ofIR []int
	for _, n := range found {
		kind, err := contents.Kind(ctx, n)
		if err != nil {
			return 0, err
		}
		if kind == ir.IR {
			ofIR = append(ofIR, n)
		}
	}
	if len(ofIR) > 0 {
		found = ofIR
	}
	if len(found) > 1 {
		return 0, ambiguous(contents, text, found)
	}
	return found[0], nil
}

func ambiguous(contents *dump.Contents, text string, found []int) error {
	var listed []string
	for _, n := range found[:min(len(found), listedTitles)] {
		listed = append(listed, fmt.Sprintf("%d (%s)", n, contents.Entry(n).Title))
	}
	if len(found) > listedTitles {
		listed = append(listed, fmt.Sprintf("and %d more", len(found)-listedTitles))
	}
	return fmt.Errorf("%d graphs have %q in their title; give the index of one: %s", len(found), text, strings.Join(listed, ", "))
}
