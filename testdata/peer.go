package testdata

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tool returns the path of a program. Without it a test is skipped, or fails in CI.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI needs %s: %v", name, err)
	}
	if err != nil {
		t.Skip(name + " is not installed")
	}
	return path
}

// JQ returns what jq makes of input, and skips the test if there is no jq.
func JQ(t testing.TB, input []byte, args ...string) []byte {
	t.Helper()
	Tool(t, "jq")
	var complaint bytes.Buffer
	jq := exec.Command("jq", args...)
	jq.Stdin, jq.Stderr = bytes.NewReader(input), &complaint
	output, err := jq.Output()
	if err != nil {
		t.Fatalf("jq %q: %v: %s", args, err, &complaint)
	}
	return output
}

// Peer returns another project's program, whose command is in an environment
// variable, and skips the test if that is not set.
func Peer(t testing.TB, variable string, args ...string) *exec.Cmd {
	t.Helper()
	words := strings.Fields(os.Getenv(variable))
	if len(words) == 0 {
		t.Skip(variable + " is not set")
	}
	return exec.Command(words[0], append(words[1:], args...)...)
}

// Save writes a file that lasts as long as the test, and returns its path.
func Save(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
