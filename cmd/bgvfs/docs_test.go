package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bgvfs/testdata"
)

var (
	docMount          = regexp.MustCompile(`(?m)^bgvfs mount (.*) (/tmp/\w+) && cd /tmp/\w+$`)
	docFolder         = regexp.MustCompile(`(?m)^cd testdata/(\w+)$`)
	docExample        = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	docMountOrExample = regexp.MustCompile("(?:" + docMount.String() + ")|(?:" + docFolder.String() + ")|(?:" + docExample.String() + ")")
	docFence          = regexp.MustCompile("(?ms)^```.*?^```$")
	docCodeSpan       = regexp.MustCompile("`[^`]*`")
	docLink           = regexp.MustCompile(`\]\(([^)]*)\)`)
	docHeading        = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor       = regexp.MustCompile(`[^\pL\pN _-]`)
)

// docPages returns the paths of the two READMEs and of every page below docs/.
func docPages(t *testing.T) []string {
	t.Helper()
	var pages []string
	testdata.Must(t, filepath.WalkDir("../../docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	}))
	if len(pages) == 0 {
		t.Fatal("there are no docs")
	}
	return append(pages, "../../README.md", "../../testdata/README.md")
}

// TestDocs runs each console example in the mount or the folder of samples that its page has last named before it.
func TestDocs(t *testing.T) {
	t.Parallel()
	for _, path := range docPages(t) {
		page := string(testdata.Read(t, path))
		if strings.Contains(page, "```console\n") {
			t.Run(strings.TrimPrefix(path, "../../"), func(t *testing.T) {
				t.Parallel()
				replayPage(t, path, page)
			})
		}
	}
}

func replayPage(t *testing.T, path, page string) {
	if len(docExample.FindAllString(page, -1)) != strings.Count(page, "```console\n") {
		t.Fatalf("%s has an example that is indented or not closed", path)
	}
	var s *sandbox
	var point, dir string
	show := func(r result) string { return strings.ReplaceAll(asOnATerminal(r), s.root+"/g", point) }
	fresh := docMountOrExample.ReplaceAllStringFunc(page, func(example string) string {
		if mount := docMount.FindStringSubmatch(example); mount != nil {
			s = tempSandbox(t)
			s.need("fuse")
			s.need("jq")
			s.output("bgvfs mount " + strings.ReplaceAll(mount[1], "testdata/", "$T/") + " g")
			point = mount[2]
			dir = s.root + "/g"
			return example
		}
		if folder := docFolder.FindStringSubmatch(example); folder != nil {
			s = tempSandbox(t)
			dir = testdata.Path(folder[1])
			return example
		}
		if s == nil {
			t.Fatalf("%s has an example before any line like: bgvfs mount testdata/shop.bgv /tmp/g && cd /tmp/g", path)
		}
		s.dir = dir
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

// TestDocLinks checks that each relative link names a file that exists and, if the link has an
// anchor, a heading in that file.
func TestDocLinks(t *testing.T) {
	t.Parallel()
	for _, page := range docPages(t) {
		prose := docCodeSpan.ReplaceAllString(withoutCodeBlocks(t, page), "")
		for _, match := range docLink.FindAllStringSubmatch(prose, -1) {
			link := match[1]
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if hasAnchor && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s links to %s, but no heading has that anchor", page, link)
			}
		}
	}
}

// anchorsOf returns the anchors that GitHub gives to the headings of a page: each heading in
// lower case, without its punctuation, and with hyphens for spaces.
func anchorsOf(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, heading := range docHeading.FindAllStringSubmatch(withoutCodeBlocks(t, page), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func withoutCodeBlocks(t *testing.T, page string) string {
	t.Helper()
	return docFence.ReplaceAllString(string(testdata.Read(t, page)), "")
}
