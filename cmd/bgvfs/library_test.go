package main

import (
	"fmt"
	"go/doc"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// The Go names that the page on the library and the examples show are promised to other
// programs. These tests see to it that each of those names is compiled, and if possible run.

const libraryPage = "../../docs/reference/library.md"

var (
	goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")
	// goCommands finds a way to depend on the module, in a block or in a code span.
	goCommands = regexp.MustCompile("(?:```sh\n|`)(go (?:mod|work) [^`]*)`")
	// goName finds a code span that is an exported name, and no variable such as TMPDIR.
	goName = regexp.MustCompile("`([A-Z]\\w*[a-z]\\w*)`")
)

// libraryProgram returns the page's only block of Go.
func libraryProgram(t *testing.T, page string) string {
	t.Helper()
	blocks := goBlock.FindAllStringSubmatch(page, -1)
	if len(blocks) != 1 {
		t.Fatalf("%s has %d blocks of Go, and the tests run exactly one", libraryPage, len(blocks))
	}
	return blocks[0][1]
}

func goOutput(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Stderr = t.Output()
	out, err := command.Output()
	testdata.Must(t, err)
	return strings.TrimSpace(string(out))
}

// TestLibraryProgram runs the page's program in a module of its own, once for each way to
// depend on bgvfs that the page gives.
func TestLibraryProgram(t *testing.T) {
	t.Parallel()
	page := string(testdata.Read(t, libraryPage))
	program := libraryProgram(t, page)
	ways := goCommands.FindAllStringSubmatch(page, -1)
	if len(ways) == 0 {
		t.Fatalf("%s does not say how to depend on the module", libraryPage)
	}
	// The go command reads the go.mod of every module that bgvfs requires, and building this
	// test has needed only some. All later commands run without the network.
	goOutput(t, "mod", "download")
	s := tempSandbox(t)
	s.namePath("SOURCE", testdata.Path(".."))
	s.output(`ln -s "$SOURCE" bgvfs`)
	s.env = append(s.env,
		"GOCACHE="+goOutput(t, "env", "GOCACHE"), // the sandbox's own cache directory is empty
		"GOPROXY=off", "GOSUMDB=off",
		// With -e, go mod tidy passes over the modules that only the tests of dependencies
		// import, which have not been downloaded.
		"GOFLAGS=-buildvcs=false -e",
	)
	for i, way := range ways {
		commands := way[1]
		s.dir = fmt.Sprint(s.root, "/user", i)
		testdata.Must(t, os.Mkdir(s.dir, 0o700))
		testdata.Must(t, os.WriteFile(s.dir+"/main.go", []byte(program), 0o600))
		s.output("go mod init user")
		// Go's build cache knows a package by its path, so through the link all of bgvfs would be compiled again.
		s.output(strings.ReplaceAll(commands, "../bgvfs", `"$SOURCE"`))
		const want = "[dumps/shop.bgv/3/nodes/33-NewInstance dumps/shop.bgv/3/nodes/4-NewInstance] <nil>\n"
		testdata.Same(t, "the output after "+commands, s.output("go run ."), want)
	}
}

// exampleFiles returns the path of each package's example_test.go.
func exampleFiles(t *testing.T) []string {
	t.Helper()
	var files []string
	for dir := range strings.Lines(goOutput(t, "list", "-f", "{{.Dir}}", "../../...")) {
		path := filepath.Join(strings.TrimSpace(dir), "example_test.go")
		if _, err := os.Stat(path); err == nil {
			files = append(files, path)
		}
	}
	if len(files) == 0 {
		t.Fatal("there are no examples")
	}
	return files
}

func TestEveryNameOfTheLibraryPageHasAnExample(t *testing.T) {
	t.Parallel()
	page := string(testdata.Read(t, libraryPage))
	code := libraryProgram(t, page)
	for _, path := range exampleFiles(t) {
		code += string(testdata.Read(t, path))
	}
	names := goName.FindAllStringSubmatch(page, -1)
	if len(names) == 0 {
		t.Fatalf("%s shows no names", libraryPage)
	}
	for _, name := range names {
		// go vet checks that the name of an example is that of something in its package.
		if !regexp.MustCompile(`(\.|func Example)` + name[1] + `[(_{]`).MatchString(code) {
			t.Errorf("%s shows %s, which no example uses", libraryPage, name[1])
		}
	}
}

// go test runs only the examples that state their output, and merely compiles the others.
func TestEveryExampleRuns(t *testing.T) {
	t.Parallel()
	needFUSE := []string{"Mount", "Unmount"} // an example cannot skip
	for _, path := range exampleFiles(t) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		testdata.Must(t, err)
		for _, example := range doc.Examples(file) {
			if example.Output == "" && !slices.Contains(needFUSE, example.Name) {
				t.Errorf("Example%s in %s has no // Output:", example.Name, path)
			}
		}
	}
}
