package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"bgvfs/fs"
	"bgvfs/internal/text/names"
)

// reading makes the action of a command whose first argument is a source. The action opens
// the source, and calls run with the remaining arguments.
func reading(least, most int, run func(c *cli.Context, dumps *fs.Dumps, rest []string) error) cli.ActionFunc {
	return withSources(least, most, func(c *cli.Context, args []string, options fs.Options) error {
		ctx, stop := untilSignalled()
		dumps, err := fs.Open(ctx, args[0], options)
		stop()
		clearProgress()
		if err != nil {
			return err
		}
		defer dumps.Close()
		return run(c, dumps, args[1:])
	})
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

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "say on one screen where a run's time went, and why", ArgsUsage: "SOURCE",
		Description: `SOURCE is what bgvfs record left, or any dumps, HotSpot's log or a profile. Profiles of JFR and the
text of perf script are joined if they lie beside the dumps, or are given with --with. The report is
for people, and its form may change: scripts read hot.tsv, allocations.tsv and deopts.tsv. As .html it
is one file with a flame graph too, in which each finding leads to the page of its compilation.

   bgvfs report bgvfs-run
   bgvfs report bgvfs-run --source . -o report.html
   bgvfs report graal_dumps --with hotspot.log --with run.jfr`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write `FILE`: .html or .txt, or - for text on standard output", Value: "-", TakesFile: true},
			sourceDirFlag(),
		),
		Action: reading(1, 1, func(c *cli.Context, dumps *fs.Dumps, _ []string) error {
			return dumps.ReportFile(c.Context, c.String("output"), c.String("source"))
		}),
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
   @kind, @subject, @source as in summary.txt; load and store are kinds too
   @depth, @freq            its loop depth and its frequency
   @measured                no if that frequency is a guess, else yes
   title, dump              its graph's title and its dump's name
   @method, @run            its compilation's method and its source argument
   @tier, @outcome          its compilation's, as in compilations.tsv
   @share                   its compilation's percentage of the samples, if there is a profile
   @graph=last              only the last IR graph of each compilation
   @input.SLOT.TERM         it has such an input; also @usage and @successor. SLOT may be any

Each match is its graph's path, a tab, and its line of text. With --brief it is its method, its node
and what summary.txt says of it. If there is no match, standard error says which term is to blame,
and the exit status is 1.

--expect N guards a count, such as 0, 1.. or 2..4. The exit status is 0 if it holds, and 1, with
the matches, if not. It is 2 if the count could mislead: a dump is damaged, the terms choose no
graph, a chosen compilation is not done, a term is a near miss, or lowering has given another form
to what a term names. Standard error then says what to write.

   bgvfs query graal_dumps class=NewInstance
   bgvfs query graal_dumps @graph=last @kind=alloc '@share>1' --brief
   bgvfs query dumps.bgv 'class~Box$' @input.value.class=Unbox --json
   bgvfs query graal_dumps @method~Shop.checkout @graph=last @kind=alloc --expect 0`,
		Flags: sourceFlags(
			&cli.BoolFlag{Name: "json", Usage: "print a JSON object for each match"},
			&cli.BoolFlag{Name: "brief", Usage: "print a short row for each match, with its type or target and its line"},
			&cli.StringFlag{Name: "expect", Usage: "fail unless there are `N` matches: a count, or a range such as 1.. or 2..4"},
		),
		Action: reading(2, many, func(c *cli.Context, dumps *fs.Dumps, terms []string) error {
			if c.Bool("json") && c.Bool("brief") {
				return misuse(c, "%s", "give --json or --brief, and not both")
			}
			if c.IsSet("expect") {
				return expect(c, dumps, terms)
			}
			found, err := printMatches(c, dumps, terms)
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

func printMatches(c *cli.Context, dumps *fs.Dumps, terms []string) (found bool, err error) {
	if c.Bool("brief") {
		return dumps.QueryBrief(os.Stdout, terms)
	}
	return dumps.Query(os.Stdout, terms, c.Bool("json"))
}

// expect does the work of query --expect. It prints the matches only if their number is wrong.
func expect(c *cli.Context, dumps *fs.Dumps, terms []string) error {
	expected := c.String("expect")
	least, most, ok := parseRange(expected)
	if !ok {
		return fmt.Errorf("--expect %q: write a count, or a range such as 1.. or 2..4", expected)
	}
	count, err := dumps.Count(terms)
	// More matches would not change these verdicts.
	isDecided := errors.Is(err, fs.ErrUndercount) && (count > most || count >= least && most == math.MaxInt)
	if err != nil && !isDecided {
		return err
	}
	if least <= count && count <= most {
		return nil
	}
	if _, err := printMatches(c, dumps, terms); err != nil {
		return err
	}
	say(fmt.Sprintf("expected %s, but found %d", expected, count))
	return exitCode(exitNo)
}

// parseRange reads N, N.., ..M or N..M. Both bounds belong to the range.
func parseRange(text string) (least, most int, ok bool) {
	from, to, isRange := strings.Cut(text, "..")
	if !isRange {
		to = from
	}
	least, isLeastValid := names.Number(cmp.Or(from, "0"))
	most, isMostValid := names.Number(cmp.Or(to, strconv.Itoa(math.MaxInt)))
	return least, most, from+to != "" && isLeastValid && isMostValid && least <= most
}
