package main

import (
	"regexp"
	"strings"
	"testing"
)

// TestLayers checks what docs/internals/architecture.md says of the imports, those by way
// of other packages included.
func TestLayers(t *testing.T) {
	t.Parallel()
	for _, rule := range []struct{ packages, forbidden, why string }{
		{"../../index", `^bgvfs/(codec/|fs\b|internal/(format|graal|xgboost)\b)`, "the index knows no format"},
		{"../../internal/...", `^bgvfs/fs\b`, "an analysis knows no view"},
		{"../../codec/...", `^bgvfs/(index|fs)\b`, "a codec knows the index only as a Sink and a Store"},
	} {
		forbidden := regexp.MustCompile(rule.forbidden)
		listed := goOutput(t, "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, rule.packages)
		if listed == "" {
			t.Errorf("%s matches no package", rule.packages)
		}
		for line := range strings.Lines(listed) {
			importer, imports, _ := strings.Cut(line, " ")
			for imported := range strings.FieldsSeq(imports) {
				if forbidden.MatchString(imported) {
					t.Errorf("%s imports %s, but %s", importer, imported, rule.why)
				}
			}
		}
	}
}
