package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"bgvfs/testdata"
)

// step is one command of a shell session, and what follows it.
type step struct {
	heading string // the comment and the command, as written
	command string
	output  string // with the line for the exit status, if it is not 0
}

var (
	stepHeading = regexp.MustCompile(`(?m)^(?:\n?(?:# .*\n)+)?\$ (.*\n(?:> .*\n)*)`)
	exitLine    = regexp.MustCompile(`(?m)^\[exit -?\d+\]\n\z`)
	loneCD      = regexp.MustCompile(`^cd [^;&|\n]+$`)
)

func parseSession(text string) ([]step, error) {
	headings := stepHeading.FindAllStringSubmatchIndex(text, -1)
	if len(headings) == 0 || headings[0][0] != 0 {
		return nil, fmt.Errorf("a session starts with \"$ COMMAND\", not %.40q", text)
	}
	steps := make([]step, len(headings))
	for i, at := range headings {
		end := len(text)
		if i+1 < len(headings) {
			end = headings[i+1][0]
		}
		command := strings.ReplaceAll(text[at[2]:at[3]-1], "\n> ", "\n")
		steps[i] = step{heading: text[at[0]:at[1]], command: command, output: text[at[1]:end]}
	}
	return steps, nil
}

// matches lets [...] stand for part of a line, or alone on its line for any lines.
func matches(want, got string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(want) {
		if line == "[...]\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\[\.\.\.\]`, ".*"))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(got)
}

// replay runs a session, and returns it with the output of today. Output that differs fails the
// test, unless -update is given. Another exit status always ends it, so that an update cannot
// turn a failed check into an expected one.
func (s *sandbox) replay(where, session string, show func(result) string) string {
	s.t.Helper()
	steps, err := parseSession(session)
	if err != nil {
		s.t.Fatalf("%s: %v", where, err)
	}
	placeholders := strings.NewReplacer(s.placeholders...)
	var fresh strings.Builder
	for _, step := range steps {
		got := ""
		if loneCD.MatchString(step.command) {
			s.dir = strings.TrimSuffix(s.output(step.command+"; pwd"), "\n")
		} else {
			got = placeholders.Replace(show(s.run(step.command)))
		}
		const report = "%s:\n%s--- want\n%s--- got\n%.4000s"
		switch {
		case exitLine.FindString(step.output) != exitLine.FindString(got):
			s.t.Fatalf(report, where, step.heading, step.output, got)
		case matches(step.output, got):
			got = step.output
		case !*update:
			s.t.Errorf(report, where, step.heading, step.output, got)
		}
		fresh.WriteString(step.heading + got)
	}
	return fresh.String()
}

// inFull shows all that a command did: its output, its complaints after "! ", and its exit status.
func inFull(r result) string {
	text := wholeLines(r.stdout)
	for line := range strings.Lines(wholeLines(r.stderr)) {
		text += "! " + line
	}
	if r.status != 0 {
		text += fmt.Sprintf("[exit %d]\n", r.status)
	}
	return text
}

func wholeLines(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "[no newline]\n"
}

func TestWildcards(t *testing.T) {
	for _, c := range []struct {
		want, got string
		matches   bool
	}{
		{"", "a\n", false},
		{"a\n", "a\nb\n", false},
		{"a.c\n", "abc\n", false},
		{"a[...]d\n", "abcd\n", true},
		{"a[...]d\n", "ab\ncd\n", false},
		{"a\n[...]\nd\n", "a\nb\nc\nd\n", true},
		{"a\n[...]\nd\n", "a\nb\ncd\n", false},
	} {
		testdata.Same(t, fmt.Sprintf("%q against %q", c.want, c.got), matches(c.want, c.got), c.matches)
	}
}
