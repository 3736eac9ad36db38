package methodview_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/graal/listing"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

// mount has dumps/ and methods/ of some sources.
type mount struct {
	*testing.T
	library *library.Library
}

func open(t *testing.T, sources ...string) mount { return mount{t, librarytest.Open(t, sources...)} }

func (m mount) find(path string) (tree.Entry, error) {
	root := tree.Fixed{{Name: "dumps", Dir: m.library.DumpsDir()}, {Name: "methods", Dir: m.library.MethodsDir(library.Scope{}, "dumps/")}}
	trail, err := tree.Resolve(m.Context(), root, path)
	if err != nil {
		return tree.Entry{}, err
	}
	return trail[len(trail)-1], nil
}

func (m mount) cat(path string) string {
	m.Helper()
	entry, err := m.find(path)
	testdata.Must(m, err)
	return viewtest.Content(m, entry.File)
}

func (m mount) ls(path string) (names []string) {
	m.Helper()
	dir, err := m.find(path)
	testdata.Must(m, err)
	for entry, err := range tree.List(m.Context(), dir.Dir) {
		testdata.Must(m, err)
		names = append(names, entry.Name)
	}
	return names
}

// field returns the value of a line "KEY: VALUE" in a file.
func (m mount) field(path, key string) string {
	m.Helper()
	_, rest, _ := strings.Cut("\n"+m.cat(path), "\n"+key+": ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// unpackedRun returns the directory of the sample run, which has all its logs and .cfg files.
func unpackedRun(t *testing.T) string {
	testdata.Tool(t, "xz")
	dir := t.TempDir()
	testdata.Must(t, exec.Command("tar", "-xJf", testdata.Path("why.tar.xz"), "-C", dir).Run())
	return dir
}

func TestCompilationsAreNumberedAsTheVMInstalledThem(t *testing.T) {
	dir := unpackedRun(t)
	m := open(t, dir)
	log := string(testdata.Read(t, filepath.Join(dir, "hotspot.log")))
	installed := regexp.MustCompile(`<nmethod compile_id='(\d+)' compiler='jvmci'[^>]* entry='0x0*(\w+)'[^>]* method='Fare fare `).FindAllStringSubmatch(log, -1)
	testdata.Same(t, "the directory", m.ls("methods/Fare.fare"), []string{"story.txt", "last", "1", "2", "3", "4"})
	testdata.Same(t, "the log's compilations", len(installed), 4)
	for i, code := range installed {
		compilation := fmt.Sprint("methods/Fare.fare/", i+1)
		testdata.Same(t, "id", m.field(compilation+"/info", "id"), code[1])
		testdata.Same(t, "the code at its entry", m.field("methods/at/"+code[2], "compilation"), compilation)
		testdata.Same(t, "its listing has that address", strings.Contains(m.cat(compilation+"/asm.txt"), "installed at 0x"+code[2]), true)
		row := fmt.Sprintf(`compiled\t%d\tdone\t-\tid=%s\t.*bytes=%s\n`, i+1, code[1], m.field(compilation+"/info", "bytes"))
		testdata.Same(t, "the story agrees with info", regexp.MustCompile(row).MatchString(m.cat("methods/Fare.fare/story.txt")), true)
	}
	testdata.Same(t, "last", m.field("methods/Fare.fare/last/info", "id"), installed[3][1])
	testdata.Same(t, "its code is that of its dump", m.cat("methods/Fare.fare/last/code.txt"), m.cat("methods/Fare.fare/last/dump/last/code.txt"))
}

func TestWhatIsNotThereDoesNotExist(t *testing.T) {
	m := open(t, unpackedRun(t))
	for _, name := range []string{
		"Fare.cost", "Fare.fare/0", "Fare.fare/5", "Fare.fare/01", "Fare.fare/1/phases/999-x.txt", "Fare.fare/1/phases/000-x.txt",
		"Fare.fare/1/lir/99-x.txt", "Fare.fare/1/lir/00-x.txt", "at/zero",
	} {
		if _, err := m.find("methods/" + name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestACFGFileAloneHasTheCodeOfItsCompilation(t *testing.T) {
	dir := unpackedRun(t)
	whole := open(t, dir)
	alone := open(t, filepath.Join(dir, "HotSpotCompilation-53[Fare.takings(int[])int].cfg"))
	compilation := path.Join("dumps", alone.ls("dumps")[0], "1")
	passes := whole.ls("methods/Fare.takings/1/lir")
	testdata.Same(t, "passes", alone.ls(compilation+"/lir"), passes)
	testdata.Same(t, "the passes differ", alone.cat(compilation+"/lir/"+passes[0]) == alone.cat(compilation+"/lir/"+passes[2]), false)
	testdata.Same(t, "bytes", alone.field(compilation+"/info", "bytes") != "", true)
	address := alone.field(compilation+"/info", "address")
	testdata.Same(t, "the first instruction", alone.field("methods/at/"+address, "instruction"), whole.field("methods/Fare.takings/1/at/0", "instruction"))
}

// A graph takes its code from an earlier graph if the survey finds the two equal. That code
// must be what the graph itself would give, and each diff must be that of the two listings.
func checkPhases(t *testing.T, sources []string) {
	m := open(t, sources...)
	whole, err := m.library.Run(t.Context(), library.Scope{})
	testdata.Must(t, err)
	byGroup := map[string]*run.Compilation{}
	for _, c := range whole.Compilations {
		byGroup["dumps/"+c.Path] = c
	}
	shared := 0
	for _, method := range m.ls("methods") {
		for _, number := range lists.Where(m.ls("methods/"+method), func(name string) bool { return name[0] <= '9' }) {
			dir := path.Join("methods", method, number)
			if c := byGroup[m.field(dir+"/info", "group")]; c.Last() != nil {
				shared += m.checkPhasesOf(c, dir+"/phases/")
			}
		}
	}
	if shared == 0 {
		t.Error("no graph shares its code")
	}
}

// checkPhasesOf returns how many graphs have no listed diff.
func (m mount) checkPhasesOf(c *run.Compilation, dir string) (shared int) {
	names := m.ls(dir)
	listings := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Ext(name) == ".diff" })
	testdata.Same(m, dir, len(listings), len(c.Phases))
	before := ""
	for i, name := range listings {
		g, err := c.Phases[i].Load(m.Context())
		testdata.Must(m, err)
		code := string(listing.Text(g))
		testdata.Same(m, dir+name, m.cat(dir+name), code)
		if i > 0 {
			want, err := udiff.ToUnified(listings[i-1], name, before, udiff.Lines(before, code), udiff.DefaultContextLines)
			testdata.Must(m, err)
			testdata.Same(m, "the diff of "+dir+name, m.cat(dir+strings.TrimSuffix(name, ".txt")+".diff"), want)
		}
		before = code
	}
	return 2*len(listings) - 1 - len(names)
}

func TestPhases(t *testing.T) { checkPhases(t, []string{testdata.Path("shop.bgv")}) }

func TestPhasesOfCorpus(t *testing.T) { checkPhases(t, testdata.Corpus(t, "bgv")) }
