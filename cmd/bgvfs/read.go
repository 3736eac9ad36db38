package main

import (
	"bufio"
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"bgvfs/fs"
)

// reading makes the action of a command whose first argument is a source.
func reading(least, most int, run func(c *cli.Context, dumps *fs.Dumps, rest []string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		args, err := arguments(c, least, most)
		if err != nil {
			return err
		}
		options, err := sourceOptions(c)
		if err != nil {
			return err
		}
		ctx, stop := untilSignalled()
		dumps, err := fs.Open(ctx, args[0], options)
		stop()
		clearProgress()
		if err != nil {
			return err
		}
		defer dumps.Close()
		return run(c, dumps, args[1:])
	}
}

func infoCommand() *cli.Command {
	return &cli.Command{
		Name: "info", Usage: "say what a dump holds, and whether it is whole", ArgsUsage: "SOURCE",
		Description: `It prints the dump's info file, or that of each dump in a directory.

   bgvfs info dumps.bgv`,
		Flags:  sourceFlags(),
		Action: reading(1, 1, func(_ *cli.Context, dumps *fs.Dumps, _ []string) error { return dumps.Info(os.Stdout) }),
	}
}

func lsCommand() *cli.Command {
	return &cli.Command{
		Name: "ls", Usage: "list a directory of the tree, with no mount", ArgsUsage: "SOURCE [PATH]",
		Description: `PATH is relative to the dump's directory, or to dumps/ if SOURCE is a directory.

   bgvfs ls dumps.bgv
   bgvfs ls dumps.bgv 3/nodes`,
		Flags: sourceFlags(),
		Action: reading(1, 2, func(c *cli.Context, dumps *fs.Dumps, _ []string) error {
			buffered := bufio.NewWriter(os.Stdout)
			err := dumps.List(buffered, c.Args().Get(1))
			return cmp.Or(err, buffered.Flush())
		}),
	}
}

func catCommand() *cli.Command {
	return &cli.Command{
		Name: "cat", Usage: "print files of the tree, with no mount", ArgsUsage: "SOURCE PATH...",
		Description: `PATH is relative to the dump's directory, or to dumps/ if SOURCE is a directory.

   bgvfs cat dumps.bgv graphs.tsv
   bgvfs cat dumps.bgv 3/nodes/12/props/stamp
   bgvfs cat model.ubj trees/0.txt`,
		Flags: sourceFlags(),
		Action: reading(2, many, func(_ *cli.Context, dumps *fs.Dumps, paths []string) error {
			for _, path := range paths {
				if err := dumps.Cat(os.Stdout, path); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func queryCommand() *cli.Command {
	return &cli.Command{
		Name: "query", Usage: "find the nodes that match all terms", ArgsUsage: "SOURCE TERM...",
		Description: `A term is FIELD=VALUE or FIELD~REGEX, percent-decoded. != and !~ are their opposites, and <, <=,
> and >= compare numbers. A field is a property's key (prop.id is a property named id), or:

   class, label, id, any    the node's; any is any of its values
   @kind, @source           as in summary.txt; load and store are kinds too
   @depth, @freq            its loop depth and its frequency
   title, dump              its graph's title and its dump's name
   @method, @run            its compilation's method and its source argument
   @graph=last              only the last IR graph of each compilation
   @input.SLOT.TERM         it has such an input; also @usage and @successor. SLOT may be any

Each match is its graph's path, a tab, and its line of text. If there is none, standard error
says which term is to blame, and the exit status is 1.

   bgvfs query graal_dumps class=NewInstance
   bgvfs query graal_dumps @graph=last @kind=alloc '@depth>0'
   bgvfs query dumps.bgv 'class~Box$' @input.value.class=Unbox --json`,
		Flags: sourceFlags(&cli.BoolFlag{Name: "json", Usage: "print a JSON object for each match"}),
		Action: reading(2, many, func(c *cli.Context, dumps *fs.Dumps, terms []string) error {
			found, err := dumps.Query(os.Stdout, terms, c.Bool("json"))
			if err != nil || found {
				return err
			}
			reasons, err := dumps.WhyNone(terms)
			if err != nil {
				return err
			}
			for _, reason := range reasons {
				say(reason)
			}
			return exitCode(exitNo)
		}),
	}
}
