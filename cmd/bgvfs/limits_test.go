package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func be32(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

// Each of these is small, and claims or stands for something huge.
func hostileFiles() map[string]string {
	const (
		header  = "BIGV\x07\x00"
		null    = "\x05"
		noProps = "\x00\x00"
		oneProp = "\x00\x01"
		useKey  = "\x01\x00\x00"
	)
	define := func(text string) string { return "\x00\x00\x00\x01" + be32(len(text)) + text }
	graph := header + "\x01" + be32(0) + be32(0) + be32(0)
	return map[string]string{
		"nodes.bgv":     graph + noProps + be32(1<<31-1),
		"string.bgv":    graph + oneProp + "\x00\x00\x00\x01" + be32(1<<31-1),
		"groups.bgv":    header + strings.Repeat("\x00"+null+null+null+be32(0)+noProps, 100_000),
		"subgraphs.bgv": graph + oneProp + define("k") + strings.Repeat("\x08"+oneProp+useKey, 100_000),
		"shared.bgv": graph + oneProp + define(strings.Repeat("x", 500_000)) +
			"\x07\x00" + be32(100_000) + strings.Repeat(useKey, 100_000) + be32(0) + be32(0),
		"nulls.ubj":  "[$Z#L\x7f\xff\xff\xff\xff\xff\xff\xff",
		"string.ubj": "SL\x00\x00\x01\x00\x00\x00\x00\x00",
		"deep.ubj":   strings.Repeat("[", 1_000_000),
		"deep.json":  strings.Repeat("[", 1_000_000),
		"frame.mix":  be32(1<<31-1) + "\x01\x01",
	}
}

func TestHostileFilesAreRefusedCheaply(t *testing.T) {
	t.Parallel()
	s := tempSandbox(t)
	for name, content := range hostileFiles() {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, command := range []string{"info " + name, "convert " + name + " - > out"} {
			// Caps on processor time and on output. The race detector rules out one on address space.
			// The status is not checked: info succeeds if anything at all is whole.
			r := s.run("ulimit -t 20 -f 200000; exec bgvfs " + command)
			const memoryCap = 512 << 10
			if peak := r.process.SysUsage().(*syscall.Rusage).Maxrss; peak > memoryCap || !r.process.Exited() {
				t.Errorf("%s: %v, with %d KiB", command, r.process, peak)
			}
			if strings.Count(r.stderr, "\n") != 1 || !strings.Contains(r.stderr, name) {
				t.Errorf("%s said %q", command, r.stderr)
			}
		}
	}
}
