// This file reads a run as a user does: it mounts the dumps with a bgvfs binary, and splits the
// files of the mount into rows.

package oracle

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// row is the tab-separated fields of a line.
type row []string

// detail returns the value of the field key=value, or "".
func (r row) detail(key string) string {
	for _, field := range r {
		if value, found := strings.CutPrefix(field, key+"="); found {
			return value
		}
	}
	return ""
}

func (r row) String() string { return strings.Join(r, "  ") }

func readRows(t *testing.T, path string) (rows []row) {
	for line := range strings.Lines(string(testdata.Read(t, path))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows
}

// readTable returns the rows of a file with a header, each by the names of the columns.
func readTable(t *testing.T, path string) (records []map[string]string) {
	rows := readRows(t, path)
	for _, r := range rows[1:] {
		record := map[string]string{}
		for i, column := range rows[0] {
			record[column] = r[i]
		}
		records = append(records, record)
	}
	return records
}

func number(t *testing.T, text string) int {
	n, err := strconv.Atoi(text)
	testdata.Must(t, err)
	return n
}

// bgvfsBinary returns the program that BGVFS_BINARY names, or else builds this tree's.
func bgvfsBinary(t *testing.T) string {
	if binary := os.Getenv("BGVFS_BINARY"); binary != "" {
		return binary
	}
	// Go repeats a cached result unless a file or directory that the test itself has read is changed.
	testdata.Must(t, filepath.WalkDir("../../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}))
	binary := filepath.Join(t.TempDir(), "bgvfs")
	mustRun(t, "go", "build", "-o", binary, "bgvfs/cmd/bgvfs")
	return binary
}

func mustRun(t *testing.T, command string, args ...string) {
	if output, err := exec.Command(command, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", command, args[0], err, output)
	}
}

// mount mounts a directory of dumps until the test ends, and returns the mount point.
func mount(t *testing.T, binary, dumps string) string {
	scratch := t.TempDir()
	point := filepath.Join(scratch, "mount")
	mustRun(t, binary, "mount", dumps, point,
		"--index", filepath.Join(scratch, "index"), "--out", filepath.Join(scratch, "out"),
		"--cache-size", "512MiB") // each history reads all graphs of a compilation
	t.Cleanup(func() { mustRun(t, binary, "unmount", point) })
	return point
}

// compilation is one compilation of a program's method run, in a mount.
type compilation struct {
	t       *testing.T
	program *program
	id      string
	isFirst bool
	allocs  int
	group   string // a directory
	phases  []phase
	story   []row // the rows of story.txt that have the compilation's number
}

// phase is a row of timeline.tsv.
type phase struct {
	index, title string
	unchanged    bool // the graph is the same as the graph before it
}

func compilations(t *testing.T, point string, r *run) (all []*compilation) {
	for _, record := range readTable(t, filepath.Join(point, "dumps", "compilations.tsv")) {
		class, _, _ := strings.Cut(record["method"], ".")
		c := &compilation{
			t:       t,
			program: r.program(class),
			id:      record["id"],
			isFirst: record["nth"] == "1",
			allocs:  number(t, record["allocs"]),
			group:   filepath.Join(point, "dumps", record["path"]),
		}
		if c.program == nil {
			t.Fatalf("compilations.tsv has the method %s, which is of no program", record["method"])
		}
		for _, p := range readTable(t, filepath.Join(c.group, "timeline.tsv")) {
			unchanged := p["added"] == "0" && p["removed"] == "0" && p["changed"] == "0"
			c.phases = append(c.phases, phase{p["index"], p["title"], unchanged})
		}
		story := readRows(t, filepath.Join(point, "methods", class+".run", "story.txt"))
		c.story = slices.DeleteFunc(story, func(r row) bool { return len(r) < 4 || r[1] != record["nth"] })
		all = append(all, c)
	}
	return all
}

func (c *compilation) String() string { return c.program.class + ", compilation " + c.id }

func (c *compilation) last() phase { return c.phases[len(c.phases)-1] }

func (c *compilation) read(p phase, file string) []row {
	return readRows(c.t, filepath.Join(filepath.Dir(c.group), p.index, file))
}

// rows returns the rows of one kind from a file of a graph.
func (c *compilation) rows(p phase, file, kind string) []row {
	return slices.DeleteFunc(c.read(p, file), func(r row) bool { return r[0] != kind })
}

func (c *compilation) history(id string) []row {
	return readRows(c.t, filepath.Join(c.group, "history", id))
}

var generatedLine = regexp.MustCompile(`^Seed\d+\.\w+\(Seed\d+\.java:(\d+)\)`)

// lineOf returns the line of a generated program that a source names, or 0.
func lineOf(source string) int {
	match := generatedLine.FindStringSubmatch(source)
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1]) // the pattern admits only digits
	return line
}

// splitName returns the id and the class of a node that a row names, as in 41-StoreIndexed.
func splitName(name string) (id, class string) {
	id, class, _ = strings.Cut(name, "-")
	return id, class
}
