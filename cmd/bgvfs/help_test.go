package main

import (
	"strings"
	"testing"
)

func TestHelpAndManualCoverEveryCommand(t *testing.T) {
	t.Parallel()
	s := tempSandbox(t)
	s.need("man")
	mentions := func(text, part string) {
		t.Helper()
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
	manual := s.output("bgvfs man | MANWIDTH=200 man --warnings -l - 2>&1")
	if strings.Contains(manual, "warning: ") {
		t.Error(manual)
	}
	for _, command := range newApp().Commands {
		help := s.output("bgvfs " + command.Name + " x --help")
		mentions(help, "bgvfs "+command.Name+" ")
		mentions(help, command.Usage)
		mentions(manual, "bgvfs "+command.Name)
		for _, flag := range command.Flags {
			mentions(manual, "--"+flag.Names()[0])
		}
	}
}
