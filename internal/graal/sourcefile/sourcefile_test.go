package sourcefile

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// project writes some files into a new folder, and opens the folder "in" within it.
func project(t *testing.T, files map[string]string) (d *Dir, folder string) {
	t.Helper()
	folder = t.TempDir()
	for file, text := range files {
		file = filepath.Join(folder, file)
		testdata.Must(t, os.MkdirAll(filepath.Dir(file), 0o777))
		testdata.Must(t, os.WriteFile(file, []byte(text), 0o666))
	}
	d, err := Open(folder + "/in")
	testdata.Must(t, err)
	t.Cleanup(func() { d.Close() })
	return d, folder
}

func pathOf(f *File) string {
	if f == nil {
		return ""
	}
	return f.Path
}

func TestFilesAreFoundByPackageOrByTheEndOfTheirPath(t *testing.T) {
	d, _ := project(t, map[string]string{
		"in/List.java": "", "in/src/main/java/a/b/C.java": "", "in/core/src/main/java/a/D.java": "",
		"in/x/src/a/E.java": "", "in/y/src/a/E.java": "", "in/lib/my app.py": "", "in/my app.py": "",
	})
	testdata.Same(t, "no package", pathOf(d.Java("List", "List.java")), "List.java")
	testdata.Same(t, "another package", pathOf(d.Java("java.util.List", "List.java")), "")
	testdata.Same(t, "a nested class", pathOf(d.Java("a.b.C$1", "C.java")), "src/main/java/a/b/C.java")
	testdata.Same(t, "a module", pathOf(d.Java("a.D", "D.java")), "core/src/main/java/a/D.java")
	testdata.Same(t, "two modules", pathOf(d.Java("a.E", "E.java")), "")
	testdata.Same(t, "a guest", pathOf(d.Guest("file:///home/x/lib/my%20app.py")), "lib/my app.py")
}

func TestNothingOutsideTheDirectoryIsRead(t *testing.T) {
	d, folder := project(t, map[string]string{"in/.env": "", "out/A.java": ""})
	testdata.Must(t, os.Symlink("../out", folder+"/in/link"))
	testdata.Must(t, os.Symlink(folder+"/out/A.java", folder+"/in/B.java"))
	for _, uri := range []string{"../out/A.java", "file://" + folder + "/out/A.java", "link/A.java", "B.java", ".env"} {
		d.Guest(uri)
		d.Java("A", uri)
	}
	d.Java("link.A", "A.java")
	testdata.Same(t, "files", len(d.Files), 0)
}

func TestALinkIsFollowedOnlyToAVisibleFileOfItsKind(t *testing.T) {
	d, folder := project(t, map[string]string{
		"in/.env": "secret", "in/.git/config": "secret", "in/.old/A.java": "secret", "in/keys.yml": "secret", "in/id_rsa": "secret",
		"in/v2/A.java": "code", "in/v2/run": "code",
	})
	for link, target := range map[string]string{
		"Env.java": ".env", "Git.java": ".git/config", "Twice.java": "Env.java", "git": ".git", "old": ".old",
		"Keys.java": "keys.yml", "script": "id_rsa", "B.java": "v2/A.java", "current": "v2",
	} {
		testdata.Must(t, os.Symlink(target, folder+"/in/"+link))
	}
	for _, file := range []string{"Env.java", "Git.java", "Twice.java", "git/config", "old/A.java", "Keys.java", "script"} {
		testdata.Same(t, file, len(d.Guest(file).Lines), 0)
	}
	testdata.Same(t, "a package", d.Java("old.A", "A.java").Refusal, "a link leads to a hidden file")
	for _, file := range []string{"B.java", "current/A.java", "current/run"} {
		testdata.Same(t, file, d.Guest(file).Lines, []string{"code"})
	}
}

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	files := map[string]string{"in/unix": "a\nb\n", "in/windows": "\ufeffa\r\nb", "in/utf16": "\xff\xfea\x00\n\x00b\x00"}
	d, _ := project(t, files)
	for file := range files {
		testdata.Same(t, file, d.Guest(file).Lines, []string{"a", "b"})
	}
}

func TestTheLimits(t *testing.T) {
	files := map[string]string{"in/large": strings.Repeat("x", maxFile+1), "in/binary": "a\x00", "in/last": "x"}
	for i := range maxTotal / maxFile {
		files["in/"+strconv.Itoa(i)] = strings.Repeat("x", maxFile)
	}
	d, _ := project(t, files)
	testdata.Same(t, "large", d.Guest("large").Refusal, "it has over 1 MiB")
	testdata.Same(t, "binary", d.Guest("binary").Refusal, "it is not text")
	for i := range maxTotal / maxFile {
		testdata.Same(t, "within the limits", d.Guest(strconv.Itoa(i)).Refusal, "")
	}
	testdata.Same(t, "last", d.Guest("last").Refusal, "the files would have over 8 MiB together")
}
