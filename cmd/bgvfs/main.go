// Command bgvfs mounts binary dumps as directories.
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

	"bgvfs/internal/plain"
)

const (
	exitNo      = 1 // query or grep found nothing, or diff found something
	exitTrouble = 2
)

// version is set by scripts/release.
var version string

// exitCode ends a command that has nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func main() {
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

// say writes one line to standard error. Text from a dump may be in it.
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
			mountCommand(), unmountCommand(), infoCommand(), lsCommand(), catCommand(), queryCommand(), grepCommand(),
			diffCommand(), renderCommand(), convertCommand(), cacheCommand(), completionCommand(), manCommand(),
		},
		Action:         unknownCommand,
		OnUsageError:   usageError,
		ExitErrHandler: func(*cli.Context, error) {},
	}
	configure(app.Commands)
	return app
}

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
