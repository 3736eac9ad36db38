package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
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
