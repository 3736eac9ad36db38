package fs

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"bgvfs/testdata"
)

func modeOf(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	testdata.Must(t, err)
	return info.Mode().Perm()
}

func TestAnOutputIsPrivateUntilItIsWhole(t *testing.T) {
	dir := t.TempDir()
	testdata.Must(t, writeOutput(dir+"/out", nil, func(io.Writer) error {
		files, err := filepath.Glob(dir + "/*")
		testdata.Same(t, "files", len(files), 1)
		testdata.Same(t, "mode", modeOf(t, files[0]), os.FileMode(0o600))
		return err
	}))
}

// setACL lets one further user read, but not the group or others. The mode then shows as 640.
func setACL(t *testing.T, path, attribute string) {
	t.Helper()
	const owner, user, group, mask, others = 0x1, 0x2, 0x4, 0x10, 0x20
	list := binary.LittleEndian.AppendUint32(nil, 2)
	for _, entry := range []struct{ tag, rights uint16 }{{owner, 6}, {user, 4}, {group, 0}, {mask, 4}, {others, 0}} {
		list = binary.LittleEndian.AppendUint16(list, entry.tag)
		list = binary.LittleEndian.AppendUint16(list, entry.rights)
		list = binary.LittleEndian.AppendUint32(list, 12345)
	}
	if err := unix.Setxattr(path, attribute, list, 0); err != nil {
		t.Skip("the file system has no access control lists: ", err)
	}
}

func TestAnAccessControlListDoesNotWidenAnOutput(t *testing.T) {
	for listed, attribute := range map[string]string{"source": "system.posix_acl_access", ".": "system.posix_acl_default"} {
		dir := t.TempDir()
		testdata.Must(t, os.WriteFile(dir+"/source", nil, 0o640))
		setACL(t, filepath.Join(dir, listed), attribute)
		testdata.Must(t, writeOutput(dir+"/out", []string{dir + "/source"}, func(io.Writer) error { return nil }))
		testdata.Same(t, attribute, modeOf(t, dir+"/out"), os.FileMode(0o600))
	}
}
