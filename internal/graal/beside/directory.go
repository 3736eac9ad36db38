package beside

import (
	"path/filepath"
	"strings"
)

// This file knows the folders that a VM makes in the directory into which it dumps.

// OptimizationFolder is the folder that holds the files of the optimization log.
const OptimizationFolder = "optimization_log"

// IsDiagnostics reports whether a path is the folder, or the zip of the folder, that Graal
// makes to diagnose failures. That folder has a folder for each method that failed.
func IsDiagnostics(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "graal_diagnostics_")
}

// DirectoryOf returns the directory into which the VM was dumping when it wrote a file.
func DirectoryOf(path string) string {
	directory := filepath.Dir(path)
	above := filepath.Dir(directory)
	if filepath.Base(directory) == OptimizationFolder {
		directory = above
		above = filepath.Dir(directory)
	}
	if !IsDiagnostics(above) {
		return directory
	}
	for IsDiagnostics(above) { // The zip holds a folder of the same name.
		above = filepath.Dir(above)
	}
	return above
}
