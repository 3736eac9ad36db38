package live

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bgvfs/fs/internal/library/librarytest"
	"bgvfs/internal/durable"
	"bgvfs/testdata"
)

func TestReceiverKeepsToItsLimits(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	dump, dir, failures := testdata.Read(t, testdata.Path("shop.bgv")), t.TempDir(), make(chan error, 10)
	r := Receive(listener, Options{
		Limits: Limits{Connections: 1, ConnectionBytes: 300_000, AllBytes: 600_000},
		Dir:    dir, Access: durable.Private, Library: librarytest.Open(t), Failed: func(err error) { failures <- err },
	})
	for _, size := range []int{200_000, 400_000, 200_000, 1000} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		// Those over a limit are cut off.
		_, _ = conn.Write(dump[:size])
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
		conn.Close()
	}
	if err := r.Close(); err != nil || len(failures) != 3 {
		t.Fatalf("%d connections failed, want 3 (%v)", len(failures), err)
	}
	if err := <-failures; !strings.Contains(err.Error(), "cut short: over the limit") {
		t.Error(err)
	}
	paths, _ := filepath.Glob(dir + "/*.bgv")
	total := 0
	for _, path := range paths {
		saved, _ := os.ReadFile(path)
		if total += len(saved); len(saved) > 300_000 || !bytes.HasPrefix(dump, saved) {
			t.Errorf("%s has %d bytes, which should be the start of what was sent", path, len(saved))
		}
	}
	if len(paths) != 3 || total < 500_000 || total > 600_000 {
		t.Errorf("%d files hold %d bytes", len(paths), total)
	}
}
