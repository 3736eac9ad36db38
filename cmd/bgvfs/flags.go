package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"bgvfs/fs"
)

// flagsFirst moves a command's flags before its arguments, because urfave/cli takes
// everything after the first argument for an argument. It puts "--" between the two, so
// that an argument such as -:3 is not read as a flag.
func flagsFirst(app *cli.App, args []string) []string {
	var flags []cli.Flag
	start := 1
	commands := app.Commands
	for ; start < len(args); start++ {
		i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[start]) })
		if i < 0 {
			break
		}
		flags = commands[i].Flags
		commands = commands[i].Subcommands
	}
	if start == 1 {
		return args
	}
	ordered := slices.Clone(args[:start])
	var positional []string
	for rest := args[start:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			return slices.Concat(ordered, []string{"--"}, positional, rest[1:])
		case arg == "-" || strings.HasPrefix(arg, "-:") || !strings.HasPrefix(arg, "-"):
			positional = append(positional, arg)
		case slices.Contains([]string{"-h", "-help", "--help"}, arg):
			return append(ordered[:start], arg)
		case !takesValue(flags, strings.TrimLeft(arg, "-")):
			ordered = append(ordered, arg)
		case len(rest) == 1:
			return append(ordered, arg) // for urfave/cli to say that the value is missing
		default:
			ordered = append(ordered, arg, rest[1])
			rest = rest[1:]
		}
	}
	return slices.Concat(ordered, []string{"--"}, positional)
}

func takesValue(flags []cli.Flag, name string) bool {
	return slices.ContainsFunc(flags, func(flag cli.Flag) bool {
		_, isSwitch := flag.(*cli.BoolFlag)
		return !isSwitch && slices.Contains(flag.Names(), name)
	})
}

// many stands for no limit on the number of arguments.
const many = 1 << 30

// action is the work of a command, which is given its arguments.
type action func(c *cli.Context, args []string) error

// taking returns an action that first fails if there are too few or too many arguments.
func taking(least, most int, run action) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.NArg() < least || c.NArg() > most {
			return misuse(c, "usage: %s", strings.TrimSpace(c.Command.HelpName+" "+c.Command.ArgsUsage))
		}
		return run(c, c.Args().Slice())
	}
}

// misuse says what is wrong with a command line, and where to find help.
func misuse(c *cli.Context, format, detail string) error {
	return fmt.Errorf(format+" (see %s --help)", detail, c.Command.HelpName)
}

func usageError(c *cli.Context, err error, _ bool) error { return misuse(c, "%s", err.Error()) }

func unknownCommand(c *cli.Context) error {
	if c.NArg() == 0 {
		return misuse(c, "give a command: %s", commandNames(c.Command.Subcommands, ", "))
	}
	return misuse(c, "there is no command %q", c.Args().First())
}

func commandNames(commands []*cli.Command, separator string) string {
	var all []string
	for _, command := range commands {
		all = append(all, command.Name)
	}
	return strings.Join(all, separator)
}

func indexFlag() cli.Flag {
	return &cli.StringFlag{Name: "index", Usage: "keep indexes in `DIR`", DefaultText: "~/.cache/bgvfs", TakesFile: true}
}

// sourceFlags adds the flags of every command that reads a source.
func sourceFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		&cli.StringFlag{Name: "format", Usage: "read sources as `FORMAT`: bgv, ubj, json or mix; in a directory, take such files too"},
		&cli.GenericFlag{Name: "with", Value: new(repeated), TakesFile: true, Usage: "also read the VM's log or profile in `FILE`, as if it lay beside the dumps; may be repeated"},
		indexFlag(),
		&cli.StringFlag{Name: "cache-size", Value: "96MiB", Usage: "keep up to `SIZE` of decoded graphs and rendered files in memory"},
	)
}

// repeated is the value of a flag that may be repeated. Unlike cli.StringSlice, it leaves the
// commas in a path or a glob alone.
type repeated []string

func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

func (r *repeated) String() string { return strings.Join(*r, " ") }

func sourceOptions(c *cli.Context) (fs.Options, error) {
	size, err := humanize.ParseBytes(c.String("cache-size"))
	if err != nil || size > math.MaxInt64/4 {
		return fs.Options{}, fmt.Errorf("--cache-size %q is not a size: write it as in 512MiB or 2G", c.String("cache-size"))
	}
	return fs.Options{
		Format: c.String("format"), With: *c.Generic("with").(*repeated), Index: c.String("index"),
		CacheSize: max(int64(size), 1), Progress: newProgress(), Warn: warn,
	}, nil
}

// withSources makes the action of a command that has sourceFlags. The action checks
// the number of arguments, and calls run with them and with the options.
func withSources(least, most int, run func(c *cli.Context, args []string, options fs.Options) error) cli.ActionFunc {
	return taking(least, most, func(c *cli.Context, args []string) error {
		options, err := sourceOptions(c)
		if err != nil {
			return err
		}
		return run(c, args, options)
	})
}

func sourceDirFlag() cli.Flag {
	return &cli.StringFlag{Name: "source", Usage: "put into a page the source files in `DIR` that its graphs name", TakesFile: true}
}

func warn(message string) {
	clearProgress()
	say("warning: " + message)
}

func onTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// clearProgress wipes the line of a progress bar.
func clearProgress() {
	if onTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// newProgress returns a reporter that draws a bar once indexing has taken a moment.
func newProgress() func(done, total int64) {
	if !onTerminal() {
		return nil
	}
	start := time.Now()
	var mu sync.Mutex // guards bar
	var bar *progressbar.ProgressBar
	return func(done, total int64) {
		mu.Lock()
		defer mu.Unlock()
		if bar == nil && time.Since(start) > 100*time.Millisecond {
			bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("indexing"),
				progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set64(done)
		}
	}
}

// untilSignalled returns a context that ends at the first SIGINT, SIGTERM or SIGHUP, so
// that a command can clear up. A second signal kills the process.
func untilSignalled() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
