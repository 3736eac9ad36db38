package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"bgvfs/fs"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Usage: "compare two runs, graphs, models or documents", ArgsUsage: "A B",
		Description: `A run is a dump or a directory of dumps, in a mount or not. Compilations are paired by method, and for
each that changed you get the first phase after which it differs, and what differs there. A group, or a
compilation such as methods/METHOD/1, is compared in the same way. If both runs have a profile, as those
of bgvfs record do, what cost time comes first.

A graph is FILE:INDEX, FILE:last, FILE:-1, FILE:TITLE (or a part of it), or its directory in a mount.
Nodes are matched by class, properties and neighbours, not by id.

Of two XGBoost models you get the features, categories, parameters, trees and nodes that differ, and
of other UBJSON or JSON files the jq paths.

The exit status is 1 if A and B differ.

   bgvfs diff good/ bad/
   bgvfs diff good.bgv:last bad.bgv:last
   bgvfs diff /tmp/g/dumps/good.bgv/12 /tmp/g/dumps/bad.bgv/12
   bgvfs diff old.pkl retrained.pkl --brief`,
		Flags: sourceFlags(
			&cli.BoolFlag{Name: "all", Usage: "of runs, also compare profile figures; of graphs, also addresses, hashes, positions and bookkeeping"},
			&cli.BoolFlag{Name: "brief", Usage: "of models, leave out the rows about single trees and nodes"},
		),
		Action: withSources(2, 2, runDiff),
	}
}

func runDiff(c *cli.Context, args []string, options fs.Options) (err error) {
	var different bool
	if c.Bool("brief") {
		different, err = fs.DiffBrief(c.Context, os.Stdout, args[0], args[1], options)
	} else {
		different, err = fs.Diff(c.Context, os.Stdout, args[0], args[1], c.Bool("all"), options)
	}
	if err == nil && different {
		return exitCode(exitNo)
	}
	return err
}

func renderCommand() *cli.Command {
	return &cli.Command{
		Name: "render", Usage: "draw a graph or a model's tree, with Graphviz", ArgsUsage: "TARGET",
		Description: `TARGET is FILE:INDEX, FILE:last, FILE:-1 or FILE:TITLE (or a part of it). In a mount it is the
directory of a graph or a node, or a file in trees/. For .html, a page of a compilation's phases, it
may also be a dump, or the directory of a compilation, a group or a dump in a mount.

   bgvfs render dumps.bgv:3 -o graph.svg
   bgvfs render 'dumps.bgv:After high tier'
   bgvfs render /tmp/g/dumps/dumps.bgv/3 --around 12,14 -o part.png
   bgvfs render dumps.bgv:last --blocks --loop 9 -o loop.mmd
   bgvfs render dumps.bgv --source . -o phases.html
   bgvfs render model.ubj:0 -o tree.pdf`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write `FILE`: .svg, .png, .pdf, .dot, .mmd (Mermaid) or .html, or - for SVG on standard output", Value: "graph.svg", TakesFile: true},
			&cli.StringSliceFlag{Name: "around", Usage: "draw only the nodes with these `IDS`, and their neighbours"},
			&cli.BoolFlag{Name: "all", Usage: "draw every node, frame states too"},
			&cli.BoolFlag{Name: "blocks", Usage: "draw only the control flow, with its loops and hot edges"},
			&cli.StringFlag{Name: "loop", Usage: "draw only the loop whose LoopBegin has this `ID`"},
			sourceDirFlag(),
		),
		Action: withSources(1, 1, runRender),
	}
}

func runRender(c *cli.Context, args []string, options fs.Options) error {
	output := c.String("output")
	extension := strings.TrimPrefix(filepath.Ext(output), ".")
	drawing := fs.Drawing{Format: cmp.Or(strings.ToLower(extension), "svg"), All: c.Bool("all"), Blocks: c.Bool("blocks"), Source: c.String("source")}
	if c.IsSet("loop") {
		id, err := strconv.ParseInt(strings.TrimPrefix(c.String("loop"), "b"), 10, 32) // code.txt calls it b9
		if err != nil {
			return fmt.Errorf("%q is not a loop's id: write --loop 9", c.String("loop"))
		}
		drawing.Loop = new(int32(id))
	}
	for _, text := range c.StringSlice("around") {
		id, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return fmt.Errorf("%q is not a node id: write --around 12,14", text)
		}
		drawing.Around = append(drawing.Around, int32(id))
	}
	if err := fs.RenderFile(c.Context, args[0], output, drawing, options); err != nil {
		return err
	}
	if !c.IsSet("output") {
		say("wrote " + output)
	}
	return nil
}

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "show how a model comes to its prediction for one row", ArgsUsage: "MODEL [FEATURE=VALUE...]",
		Description: `MODEL is an XGBoost model's file, or its directory in a mount. A FEATURE is a name, or a number such
as f3. Give a category by its name, or by its code if the model stores no names. With --csv, the values
come from the columns that have the features' names, and a FEATURE=VALUE overrides one. Without it, a
feature that is left out is missing.

You get each tree's steps and leaf, each feature's contribution, and then the margin and the prediction
of each output. The prediction is the saved object's own. If that object may change what its booster
predicts, as a pipeline with a scaler does, the exit status is 2.

   bgvfs explain model.pkl --csv customers.csv --row 8 --brief
   bgvfs explain model.ubj price=0.3 'city=New York'
   bgvfs explain /tmp/m/dumps/model.ubj f0=0.3 f2=41 | grep ^prediction`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "csv", Usage: "take the values from `FILE`, or from standard input for -", TakesFile: true},
			&cli.StringFlag{Name: "row", Usage: "use row `N` of that file, where 1 is the first below the header"},
			&cli.BoolFlag{Name: "brief", Usage: "leave out the rows step, leaf and term"},
			&cli.BoolFlag{Name: "booster", Usage: "explain the bare booster, whatever the saved object does around it"},
			&cli.BoolFlag{Name: "all-trees", Usage: "go on past best_iteration, as Booster.predict does"},
		),
		Action: withSources(1, many, runExplain),
	}
}

func runExplain(c *cli.Context, args []string, options fs.Options) error {
	question := fs.Question{Values: args[1:], CSV: c.String("csv"), Brief: c.Bool("brief"), Booster: c.Bool("booster"), AllTrees: c.Bool("all-trees")}
	if c.IsSet("csv") && question.CSV == "" || c.IsSet("row") && !c.IsSet("csv") {
		return misuse(c, "%s", "give the file with --csv")
	}
	if c.IsSet("row") {
		var err error
		if question.Row, err = strconv.Atoi(c.String("row")); err != nil || question.Row < 1 {
			return fmt.Errorf("there is no row %q: they are numbered from 1 below the header", c.String("row"))
		}
	}
	return fs.Explain(c.Context, os.Stdout, args[0], question, options)
}
