package container

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	"bgvfs/testdata"
)

func zipOf(t *testing.T, prefix string, headers ...zip.FileHeader) []byte {
	out := bytes.NewBufferString(prefix)
	archive := zip.NewWriter(out)
	archive.SetOffset(int64(len(prefix)))
	for _, header := range headers {
		_, err := archive.CreateHeader(&header)
		testdata.Must(t, err)
	}
	testdata.Must(t, archive.Close())
	return out.Bytes()
}

func membersOf(t *testing.T, file []byte) (members []Member, err error) {
	t.Helper()
	if Zip.Starts(file) == Tar.Starts(file) {
		t.Fatal("the file is taken for no container, or for both kinds")
	}
	kind := Zip
	if Tar.Starts(file) {
		kind = Tar
	}
	whole := io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
	err = kind.Walk(Content{whole, whole}, NewBudget(whole.Size()), func(m Member) error {
		members = append(members, m)
		return m.Err
	})
	return members, err
}

func namesIn(t *testing.T, file []byte) string {
	t.Helper()
	members, err := membersOf(t, file)
	testdata.Must(t, err)
	var names []string
	for _, m := range members {
		names = append(names, strings.TrimSuffix(m.Name+"="+m.LinkTo, "="))
	}
	return strings.Join(names, " ")
}

func TestZipMembers(t *testing.T) {
	headers := []zip.FileHeader{{Name: "-"}, {Name: "link"}, {Name: "d/"}, {Name: `é\a`}, {Name: "\x95\\.ubj"}, {Name: "\x95\\\\\x82\xa0\\b"}}
	headers[0].SetMode(fs.ModeNamedPipe)
	headers[1].SetMode(fs.ModeSymlink)
	for _, prefix := range []string{"", "PK\x07\x08", "PK00"} {
		testdata.Same(t, "names", namesIn(t, zipOf(t, prefix, headers...)), "- é/a \x95\\.ubj \x95\\/\x82\xa0/b")
	}
}

func TestADOSTimeIsLocal(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("east", 9*3600)
	noon := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	dos := zip.FileHeader{Name: "dos", ModifiedDate: 44<<9 | 5<<5 | 1, ModifiedTime: 21 << 11}
	members, err := membersOf(t, zipOf(t, "", dos, zip.FileHeader{Name: "exact", Modified: noon}))
	testdata.Must(t, err)
	testdata.Same(t, "DOS time", members[0].ModTime.Unix(), noon.Unix())
	testdata.Same(t, "exact time", members[1].ModTime.Unix(), noon.Unix())
}

func TestLargeZipDirectories(t *testing.T) {
	headers := make([]zip.FileHeader, 300)
	comment := strings.Repeat("c", 60_000)
	for i := range headers {
		headers[i] = zip.FileHeader{Name: fmt.Sprint(i), Comment: comment}
	}
	members, err := membersOf(t, zipOf(t, "", headers...))
	testdata.Must(t, err)
	testdata.Same(t, "members", len(members), len(headers))

	_, err = membersOf(t, zipOf(t, "", make([]zip.FileHeader, 2*maxEntries+1)...))
	testdata.WantError(t, err, "limit of 100000 entries")
}

func TestTarMembers(t *testing.T) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range []tar.Header{
		{Name: "./contiguous", Typeflag: tar.TypeCont},
		{Name: "unknown", Typeflag: 'Z'},
		{Name: "label", Typeflag: 'V'},
		{Name: "soft", Typeflag: tar.TypeSymlink, Linkname: "unknown"},
		{Name: "hard", Typeflag: tar.TypeLink, Linkname: "contiguous"},
		{Name: "unknown", Typeflag: tar.TypeLink, Linkname: "unknown"},
		{Name: "dangling", Typeflag: tar.TypeLink, Linkname: "absent"},
	} {
		testdata.Must(t, archive.WriteHeader(&header))
	}
	testdata.Must(t, archive.Close())
	testdata.Same(t, "names", namesIn(t, out.Bytes()), "./contiguous unknown hard=./contiguous")
}
