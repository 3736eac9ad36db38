package container

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"testing"
)

func FuzzZipWithoutDirectory(f *testing.F) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range []string{"d/", "d/a", "../a", "d"} {
		member, _ := archive.Create(name)
		_, _ = io.WriteString(member, name) // a folder takes none
	}
	_ = archive.Close()
	f.Add(packed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		budget := NewBudget(int64(len(data)))
		paths := NewPaths(budget)
		seen := map[string]bool{}
		err := walkZipHeaders(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), budget, func(m Member) error {
			path := paths.Claim(m.Name)
			if seen[path] || !fs.ValidPath(string(bytes.ToValidUTF8([]byte(path), []byte("?")))) {
				t.Errorf("%q was given the path %q", m.Name, path)
			}
			seen[path] = true
			return nil
		})
		if err == nil {
			t.Error("the missing directory was not reported")
		}
	})
}
