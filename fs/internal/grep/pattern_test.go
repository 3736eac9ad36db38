package grep

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"bgvfs/fs/internal/tree"
	"bgvfs/testdata"
)

const sampleLines = "a\nab\nab a\na_b\nb-a\nA.b\n\n a\naéb\nÉ a\na\\b\n]a\na{\naab abb\n12\tab\n(a)\nb)\n"

func TestPatternsMatchAsInGNUGrep(t *testing.T) {
	if version, _ := exec.Command("grep", "--version").Output(); !bytes.Contains(version, []byte("(GNU grep)")) {
		t.Skip("there is no GNU grep")
	}
	atoms := []string{
		"a", "b", "ab", "é", " ", ".", `\.`, `\w`, `\W`, `\s`, `\S`, "[^a]", `[\b]`, "[]a]", "[a-]", "[[:alpha:]]",
		"[^[:alnum:]_]", "[[:upper:][:digit:]]", "(a|ab)", "(b|a b)", `\(`, "[0-9]",
	}
	repeats := []string{"", "", "", "", "*", "+", "?", "{2}", "{,1}", "{1,}", "+?"}
	anchors := []string{"", "", "", "", "", "", "^", "$", `\<`, `\>`, `\b`, `\B`}
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range 400 {
		options := Options{
			Pattern:    pick(anchors) + pick(atoms) + pick(repeats) + pick(atoms) + pick(anchors),
			IgnoreCase: random.IntN(4) == 0, Words: random.IntN(4) == 0, NoNames: true,
		}
		if options.IgnoreCase && strings.Contains(options.Pattern, "upper") {
			continue // C libraries differ
		}
		flags := "-E"
		if options.IgnoreCase {
			flags += "i"
		}
		if options.Words {
			flags += "w"
		}
		reference := exec.Command("grep", flags, "--", options.Pattern)
		reference.Env = []string{"LC_ALL=C.UTF-8"}
		reference.Stdin = strings.NewReader(sampleLines)
		want, _ := reference.Output() // it fails if nothing matches
		pattern, err := Compile(options)
		testdata.Must(t, err)
		file := tree.Rendered(func(context.Context) ([]byte, error) { return []byte(sampleLines), nil })
		result := wholeResult(t, pattern.Search("", tree.Entry{File: file}, nil))
		if !bytes.Equal(result.Output, want) {
			t.Errorf("%s %q: got %q, want %q", flags, options.Pattern, result.Output, want)
		}
	}
}

func TestWhatCannotBeDoneIsRefused(t *testing.T) {
	for pattern, cause := range map[string]string{
		`(a)\1`: "back-references", "(a": "( is not closed", "[a": "[ is not closed", `a\`: "backslash", "[[:word:]]": "no class",
		"[:space:]": "[[:space:]]", "[[=a=]]": "not supported", "*a": "nothing stands before", "[z-a]": "range", "a{2000}": "repeat count",
		"\xff": "UTF-8",
	} {
		_, err := Compile(Options{Pattern: pattern})
		testdata.WantError(t, err, cause)
	}
}
