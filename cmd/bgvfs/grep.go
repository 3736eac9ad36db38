package main

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"bgvfs/fs"
)

func grepCommand() *cli.Command {
	return &cli.Command{
		Name: "grep", Usage: "print what grep -rE prints, without the walk", ArgsUsage: "PATTERN [PATH...]",
		Description: `PATH is in a mount, or is a source, whose paths are then printed as cat takes them. With no PATH
it is the working directory. The exit status is 1 if no line matches.

   bgvfs grep NewInstance /tmp/g/dumps
   bgvfs grep -lw --include stamp String graal_dumps`,
		Flags: sourceFlags(
			&cli.BoolFlag{Name: "ignore-case", Aliases: []string{"i"}, Usage: "match upper and lower case alike"},
			&cli.BoolFlag{Name: "fixed-strings", Aliases: []string{"F"}, Usage: "take PATTERN as plain text"},
			&cli.BoolFlag{Name: "word-regexp", Aliases: []string{"w"}, Usage: "match only whole words"},
			&cli.BoolFlag{Name: "files-with-matches", Aliases: []string{"l"}, Usage: "print only the paths of files"},
			&cli.BoolFlag{Name: "no-filename", Usage: "print only the lines; -h for short"},
			&cli.GenericFlag{Name: "include", Value: new(repeated), Usage: "search only files whose names match `GLOB`; may be repeated"},
		),
		Action: withSources(1, many, runGrep),
	}
}

func runGrep(c *cli.Context, args []string, options fs.Options) error {
	ctx, stop := untilSignalled()
	defer stop()
	found, err := fs.Grep(ctx, pastProgress{}, args[0], args[1:], fs.GrepOptions{
		Options: options, IgnoreCase: c.Bool("ignore-case"), Fixed: c.Bool("fixed-strings"), Words: c.Bool("word-regexp"),
		NamesOnly: c.Bool("files-with-matches"), NoNames: c.Bool("no-filename"), Include: *c.Generic("include").(*repeated),
		Binary: func(path string) { say(path + ": binary file matches") },
	})
	if err == nil && !found {
		return exitCode(exitNo)
	}
	return err
}

// pastProgress writes to standard output, and first wipes any progress bar from the
// terminal.
type pastProgress struct{}

func (pastProgress) Write(p []byte) (int, error) {
	clearProgress()
	return os.Stdout.Write(p)
}

// grepSwitches rewrites the short switches of bgvfs grep so that they work as in GNU grep.
// It splits joined switches such as -il, turns -h into --no-filename, and drops -r and -E,
// which are always on. A lone -h still asks for help.
func grepSwitches(args []string) []string {
	if len(args) < 3 || args[1] != "grep" || slices.Equal(args[2:], []string{"-h"}) {
		return args
	}
	var spelt []string
	for i, arg := range args {
		if arg == "--" {
			return append(spelt, args[i:]...)
		}
		letters, isFlag := strings.CutPrefix(arg, "-")
		if !isFlag || letters == "" || strings.Trim(letters, "iFwlhrE") != "" || args[i-1] == "--include" {
			spelt = append(spelt, arg)
			continue
		}
		for _, letter := range letters {
			switch letter {
			case 'r', 'E':
			case 'h':
				spelt = append(spelt, "--no-filename")
			default:
				spelt = append(spelt, "-"+string(letter))
			}
		}
	}
	return spelt
}
