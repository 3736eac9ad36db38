// Package defaults holds the settings that the command and the Go package share.
package defaults

import (
	"fmt"
	"os"
	"path/filepath"
)

// CacheSize bounds the bytes of decoded graphs and rendered files.
const CacheSize = 96 << 20

// Out is the directory for the inbox's outputs and for received dumps.
const Out = "bgvfs-out"

// TemporaryIndexPrefix starts the name of an index in TMPDIR.
const TemporaryIndexPrefix = "bgvfs-index-"

// Index returns the directory that holds indexes.
func Index() string {
	caches, err := os.UserCacheDir()
	if err != nil {
		return filepath.Join(os.TempDir(), fmt.Sprint("bgvfs-cache-", os.Getuid()))
	}
	return filepath.Join(caches, "bgvfs")
}
