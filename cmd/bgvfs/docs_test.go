package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"bgvfs/testdata"
)

var (
	docMount   = regexp.MustCompile(`(?m)^bgvfs mount (.*) (/tmp/\w+) && cd /tmp/\w+$`)
	docExample = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
)

// TestDocs runs the console examples of each page in the mount that the page names.
func TestDocs(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	testdata.Must(t, err)
	if len(pages) == 0 {
		t.Fatal("there are no docs")
	}
	for _, path := range append(pages, "../../README.md") {
		page := string(testdata.Read(t, path))
		if strings.Contains(page, "```console\n") {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				replayPage(t, path, page)
			})
		}
	}
}

func replayPage(t *testing.T, path, page string) {
	mount := docMount.FindStringSubmatch(page)
	if mount == nil {
		t.Fatalf("%s has examples, but no line like: bgvfs mount testdata/shop.bgv /tmp/g && cd /tmp/g", path)
	}
	if len(docExample.FindAllString(page, -1)) != strings.Count(page, "```console\n") {
		t.Fatalf("%s has an example that is indented or not closed", path)
	}
	s := tempSandbox(t)
	s.need("fuse")
	s.need("jq")
	s.output("bgvfs mount " + strings.ReplaceAll(mount[1], "testdata/", "$T/") + " g")
	show := func(r result) string { return strings.ReplaceAll(asOnATerminal(r), s.root+"/g", mount[2]) }
	fresh := docExample.ReplaceAllStringFunc(page, func(example string) string {
		s.dir = s.root + "/g"
		session := docExample.FindStringSubmatch(example)[1]
		if stepHeading.ReplaceAllString(session, "") == "" && !*update {
			t.Errorf("%s: this example shows no output:\n%s", path, session)
		}
		return "```console\n" + s.replay(path, session, show) + "```"
	})
	if *update && fresh != page {
		testdata.Must(t, os.WriteFile(path, []byte(fresh), 0o666))
	}
}

// asOnATerminal leaves out the statuses that are no trouble if nothing complains: that of a diff
// that finds something, and that of a command whose output head has cut off.
func asOnATerminal(r result) string {
	const brokenPipe = 128 + int(syscall.SIGPIPE)
	harmless := r.stderr == "" && (r.status == exitNo || r.status == brokenPipe)
	if r.status == 0 || harmless {
		return wholeLines(r.stdout + r.stderr)
	}
	return inFull(r)
}

func TestEveryQuestionHasARecipe(t *testing.T) {
	sections := strings.Split(string(testdata.Read(t, "../../docs/recipes.md")), "\n## ")
	if len(sections) < 2 {
		t.Error("there are no questions")
	}
	for _, question := range sections[1:] {
		if !docExample.MatchString(question) {
			t.Errorf("%.60q has no example", question)
		}
	}
}
