package fs_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bgvfs/fs"
	"bgvfs/testdata"
)

const smallDocument = "{i\x01ai\x01}"

func zipOfOne(t *testing.T, name string, content []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	member, err := archive.Create(name)
	if err == nil {
		_, err = member.Write(content)
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func tarOfDocuments(t *testing.T, names ...string) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range names {
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(smallDocument))}); err != nil {
			t.Fatal(err)
		}
		if _, err := archive.Write([]byte(smallDocument)); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func savedContainer(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "container")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// membersIn returns the paths of a container's dumps, and all warnings and errors.
func membersIn(t *testing.T, path string, options fs.Options) (members []string, said string) {
	t.Helper()
	options.Warn = func(message string) { said += message }
	dumps, err := fs.Open(t.Context(), path, options)
	if err != nil {
		return nil, err.Error()
	}
	defer dumps.Close()
	var info strings.Builder
	if err := dumps.Info(&info); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(info.String()) {
		if _, member, ok := strings.Cut(line, "/container/"); ok {
			members = append(members, strings.TrimSpace(member))
		}
	}
	return members, said
}

func TestMemberNamesAreOnlyNamesAndTheIndexIsReused(t *testing.T) {
	path := savedContainer(t, tarOfDocuments(t, "../x.ubj", "/abs/x.ubj", "a", "a", "a/b", "./a/c", "a~2"))
	want := []string{"_../x.ubj", "abs/x.ubj", "a", "a~2", "a~3/b", "a~3/c", "a~2~2"}
	var scanned atomic.Bool
	options := fs.Options{Index: t.TempDir(), Progress: func(int64, int64) { scanned.Store(true) }}
	for _, isFirst := range []bool{true, false} {
		got, said := membersIn(t, path, options)
		if !slices.Equal(got, want) || said != "" {
			t.Errorf("got %q and %q, want %q", got, said, want)
		}
		if scanned.Swap(false) != isFirst {
			t.Errorf("the first time: %v, but scanned: %v", isFirst, !isFirst)
		}
	}
}

func TestContainerBombsAreRefused(t *testing.T) {
	one := zipOfOne(t, "a.ubj", []byte(smallDocument))
	nested := one
	for range 4 {
		nested = zipOfOne(t, "in.zip", nested)
	}
	directory := bytes.Index(one, []byte("PK\x01\x02"))
	end := bytes.Index(one, []byte("PK\x05\x06"))
	overlapping := slices.Concat(one[:end], one[directory:])
	counts := overlapping[len(overlapping)-14:]
	binary.LittleEndian.PutUint16(counts, 2)
	binary.LittleEndian.PutUint16(counts[2:], 2)
	binary.LittleEndian.PutUint32(counts[4:], uint32(2*(end-directory)))
	for want, bomb := range map[string][]byte{
		"nested beyond the limit of 4": nested,
		"members overlap":              overlapping,
		"limit of 1024 bytes":          tarOfDocuments(t, strings.Repeat("n", 1025)),
		"limit of 100000 entries":      bytes.Repeat(tarOfDocuments(t, "._x")[:1024], 100_001),
	} {
		if _, said := membersIn(t, savedContainer(t, bomb), fs.Options{Index: t.TempDir()}); !strings.Contains(said, want) {
			t.Errorf("got %q, want %q", said, want)
		}
	}
}

func TestConvertTakesTheOnlyDumpOfAContainer(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.ubj")
	conversion := fs.Conversion{Index: t.TempDir()}
	one := savedContainer(t, zipOfOne(t, "in.tar", tarOfDocuments(t, "model")))
	testdata.Must(t, fs.Convert(t.Context(), one, out, conversion))
	testdata.Same(t, "the output", string(testdata.Read(t, out)), smallDocument)
	two := savedContainer(t, tarOfDocuments(t, "a", "b"))
	testdata.WantError(t, fs.Convert(t.Context(), two, out, conversion), "2 dumps (a, b)")
}
