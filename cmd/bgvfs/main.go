// Command bgvfs mounts binary dumps as directories.
//
// Each subcommand is a urfave/cli command that turns its flags into options, calls package
// fs or index, and prints the result. The help, the manual page and the shell completions
// are all made from those commands. An error is printed as one line, with exit status 2.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"bgvfs/internal/collector"
	"bgvfs/internal/text/plain"
)

const (
	exitNo      = 1 // query or grep found nothing, or diff found something
	exitTrouble = 2
)

// version is set by scripts/release.
var version string

// exitCode is an error that sets the exit status, and prints no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func main() {
	collector.Tune()
	log.SetFlags(0)
	log.SetPrefix("bgvfs: ")
	app := newApp()
	err := app.Run(flagsFirst(app, grepSwitches(os.Args)))
	var code exitCode
	switch {
	case err == nil:
		return
	case errors.Is(err, context.Canceled):
		say("interrupted")
	case errors.As(err, &code):
		os.Exit(int(code))
	default:
		say(err.Error())
	}
	os.Exit(exitTrouble)
}

// say writes a message to standard error as one line. It escapes control characters, as
// the message may quote a dump.
func say(message string) {
	log.Print(plain.Printable(strings.ReplaceAll(strings.TrimSpace(message), "\n", "; ")))
}

func newApp() *cli.App {
	app := &cli.App{
		Name:    "bgvfs",
		Usage:   "Graal compiler graphs, XGBoost models and Hivemall MIX captures as directories",
		Version: buildVersion(),
		Description: `Mount dumps, and use grep, find, diff and jq on them:

   bgvfs mount graal_dumps /tmp/g
   grep -r NewInstance /tmp/g/text/
   cat /tmp/g/README
   bgvfs unmount /tmp/g

The exit status is 0 for success and 2 for trouble. It is 1 when query or grep finds nothing or diff
finds a difference. Flags may stand before or after a command's arguments.`,
		Commands: []*cli.Command{
			mountCommand(), unmountCommand(), recordCommand(), reportCommand(), infoCommand(), lsCommand(), catCommand(), queryCommand(),
			grepCommand(), diffCommand(), explainCommand(), renderCommand(), convertCommand(), cacheCommand(), completionCommand(), manCommand(),
		},
		Action:         unknownCommand,
		OnUsageError:   usageError,
		ExitErrHandler: func(*cli.Context, error) {},
	}
	configure(app.Commands)
	return app
}

// configure applies the settings that all commands and subcommands share.
func configure(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = usageError
		command.HideHelpCommand = true // a source may be named help
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
		configure(command.Subcommands)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%.12s", setting.Value)
			}
		}
	}
	return cmp.Or(version, "unknown")
}
