package fs

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"bgvfs/fs/internal/fusefs"
	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/search"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/methodview"
	"bgvfs/internal/format"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/text/plain"
)

// outboxLink leads to the output directory.
const outboxLink = "outbox"

func linked(target tree.Entry) tree.Fixed {
	link, hidden := tree.Linked(target)
	return tree.Fixed{link, hidden}
}

// tableLinks are not listed, as a coloured ls asks for the size of each link's
// target, and these take a pass over every dump.
func tableLinks() (links tree.Fixed) {
	for _, table := range run.Tables {
		links = append(links, tree.Entry{Name: table.Name, Link: "dumps/" + table.Name, Hidden: true})
	}
	return links
}

// views is the part of the root that needs no mount.
func (d *Dumps) views() tree.Fixed {
	return slices.Concat(
		tree.Fixed{{Name: "dumps", Dir: d.library.DumpsDir(), Changing: true}},
		linked(tree.Entry{Name: "text", Dir: d.library.TextDir(), Changing: true}),
		linked(tree.Entry{Name: "search", Dir: search.Root(d.library, d.cache)}),
		linked(tree.Entry{Name: "runs", Dir: d.library.RunsDir()}),
		tableLinks(),
		linked(tree.Entry{Name: methodview.Name, Dir: d.library.MethodsDir(library.Scope{}, "dumps/"), Changing: true}),
	)
}

func (d *Dumps) finder() locate.Finder { return locate.Finder{Library: d.library, Root: d.views()} }

// root is the top directory of a mount. It shows its link to the output directory only
// once that directory exists.
type root struct {
	entries tree.Fixed
	out     string
}

func (m *Mounted) root() root {
	entries := m.dumps.views()
	if m.inbox != nil {
		entries = append(entries, tree.Entry{Name: fusefs.InboxName, Link: filepath.Join(m.session.InboxPoint(), fusefs.InboxName)})
	}
	entries = slices.Concat(entries,
		linked(tree.Entry{Name: "README", File: tree.Rendered(m.readme), Changing: true}),
		linked(tree.Entry{Name: "status", File: tree.Rendered(m.status), Changing: true}),
	)
	if m.options.hasOutputs() {
		entries = append(entries, tree.Entry{Name: outboxLink, Link: m.out, Version: 1})
	}
	entries = append(entries, m.dumps.grepService(), m.describeService())
	return root{entries, m.out}
}

// paths returns the path that each entry has when the root is mounted on a point.
func (r root) paths(point string) (paths []string) {
	for _, entry := range r.entries {
		paths = append(paths, filepath.Join(point, entry.Name))
	}
	return paths
}

func (r root) At(ctx context.Context, position int) (tree.Entry, error) {
	entry, err := r.entries.At(ctx, position)
	if entry.Name == outboxLink {
		entry.Hidden = !r.hasOutbox()
	}
	return entry, err
}

func (r root) Lookup(ctx context.Context, name string) (tree.Entry, error) {
	if name == outboxLink && !r.hasOutbox() {
		return tree.Entry{}, fs.ErrNotExist
	}
	return r.entries.Lookup(ctx, name)
}

func (r root) hasOutbox() bool {
	_, err := os.Stat(r.out)
	return err == nil
}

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
		if err := s.Stale(); err != nil {
			state = err.Error()
			if s.Dump.Version == 0 {
				state += "; mount again, or use --watch"
			}
		}
		status.Add("dump", fmt.Sprintf("%s (%s, %s, from %s): %s", s.Dump.Name, s.Dump.Format, overview.Contents, s.Path, state))
	}
	for _, f := range m.dumps.filesBeside(ctx) {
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
	if slices.ContainsFunc(files, func(f *run.File) bool { return f.Kind.Join != nil }) {
		ctx, cancel := context.WithTimeout(ctx, joinPatience)
		defer cancel()
		_, _ = d.library.Run(ctx, library.Scope{}) // On a failure the files say that they are not read yet.
	}
	return files
}

//go:embed readme
var readmeParts embed.FS

// topic is a kind of dump, by the name of its part of the README.
type topic string

const (
	aboutGraphs   topic = "graphs"
	aboutCode     topic = "code"
	aboutModel    topic = "model"
	aboutDocument topic = "document"
	aboutCapture  topic = "capture"
)

func topicOf(dump *library.Dump) topic {
	switch dump.Format {
	case format.BGV:
		return aboutGraphs
	case format.CFG:
		return aboutCode
	case format.MIX:
		return aboutCapture
	}
	if dump.View.Overview().IsModel {
		return aboutModel
	}
	return aboutDocument
}

// example is a dump that stands for its topic.
type example struct {
	topic topic
	name  string // as a word of the shell
}

// examples returns the first dump of each topic. An empty mount gets the example for
// graphs, as it is probably waiting for a compiler.
func examples(dumps []*library.Dump) (found []example) {
	if len(dumps) == 0 {
		return []example{{aboutGraphs, "NAME"}}
	}
	first := map[topic]string{}
	for _, dump := range dumps {
		if t := topicOf(dump); first[t] == "" {
			first[t] = dump.Name
		}
	}
	for _, t := range []topic{aboutGraphs, aboutCode, aboutModel, aboutDocument, aboutCapture} {
		if first[t] != "" {
			found = append(found, example{t, shellWord(first[t])})
		}
	}
	return found
}

// readme returns the mount's README, which has commands to try for what is mounted now.
func (m *Mounted) readme(context.Context) ([]byte, error) {
	text, err := readmeParts.ReadFile("readme/tree.txt")
	if err != nil {
		return nil, err
	}
	for _, e := range examples(m.dumps.library.Dumps()) {
		part, err := readmeParts.ReadFile("readme/" + string(e.topic) + ".txt")
		if err != nil {
			return nil, err
		}
		text = append(text, '\n')
		text = append(text, strings.ReplaceAll(string(part), "/NAME", "/"+e.name)...)
	}
	return append(text, "\nEnd the mount with: bgvfs unmount MOUNTPOINT\n"...), nil
}

// quickWalk is about how many entries grep gets through in a few seconds.
const quickWalk = 150_000

// Greeting returns a few lines that say what is mounted, and give a first command to try.
func (m *Mounted) Greeting() string {
	dumps := m.dumps.library.Dumps()
	var entries int64
	samples := examples(dumps)
	for _, dump := range dumps {
		entries += dump.View.Overview().Entries
	}
	what := english.Plural(len(dumps), "dump", "")
	if len(dumps) == 1 {
		what = fmt.Sprintf("%s (%s)", dumps[0].Name, dumps[0].View.Overview().Contents)
	}
	point := shellWord(plain.Printable(m.point))
	lines := []string{fmt.Sprintf("Mounted %s on %s.", what, point)}
	if m.listener != nil {
		lines = append(lines, fmt.Sprintf("Listening on %s for a compiler with PrintGraph=Network.", m.listener.Addr()))
	}
	for _, sample := range samples {
		lines = append(lines, "Try:  "+sample.firstCommand(point))
	}
	if entries > quickWalk {
		pattern := "PATTERN"
		if samples[0].topic == aboutGraphs {
			pattern = "NewInstance"
		}
		lines = append(lines, fmt.Sprintf("dumps/ has about %s entries, too many to walk quickly: use bgvfs grep, or grep text/.", humanize.Comma(entries/10_000*10_000)))
		lines = append(lines, "Try:  bgvfs grep "+pattern+" "+point+"/dumps/")
	}
	lines = append(lines, "More: cat "+point+"/README")
	return strings.Join(lines, "\n") + "\n"
}

func (e example) firstCommand(point string) string {
	dump := point + "/dumps/" + e.name
	switch e.topic {
	case aboutGraphs:
		return "ls " + point + "/methods/"
	case aboutCode:
		return "cat " + dump + "/info"
	case aboutModel:
		return "head " + dump + "/nodes.tsv"
	case aboutCapture:
		return "cat " + dump + "/weights.tsv"
	}
	return "head " + point + "/text/" + e.name + ".txt"
}

var plainWord = regexp.MustCompile(`^[\pL\pN/._+,@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
