package main

import (
	"github.com/urfave/cli/v2"

	"bgvfs/fs"
)

// editFlag is the value of --set, --drop or --keep. The three add to one list, so that the
// edits stay in order. Unlike cli.StringSlice, it leaves commas and spaces alone.
type editFlag struct {
	verb  string
	edits *[]fs.Edit
}

func (f editFlag) Set(argument string) error {
	*f.edits = append(*f.edits, fs.Edit{Verb: f.verb, Argument: argument})
	return nil
}

func (editFlag) String() string { return "" }

func convertCommand() *cli.Command {
	var edits []fs.Edit
	return &cli.Command{
		Name: "convert", Usage: "turn a dump into JSON, or JSON into a dump; edit or cut a dump", ArgsUsage: "IN OUT",
		Description: `OUT's extension gives the format and the compression. Either may be - for a pipe. IN may be
FILE:GRAPH, ARCHIVE/MEMBER, or a dump, compilation, group, graph or tree in a mount. The PATH of an
edit starts at the dump's directory, as for bgvfs cat, and edits may be repeated.

   bgvfs convert dumps.bgv dumps.json
   bgvfs convert model.ubj - | jq '.learner.attributes.note = "x"' | bgvfs convert - edited.ubj
   bgvfs convert from-igv.bgv for-seafoam.bgv --bgv-version 7.0
   bgvfs convert dumps.bgv cut.bgv --keep 13 --keep 14 --set '14/nodes/19/props/note=look here'
   bgvfs convert model.ubj pruned.ubj --set nodes/0/1/props/leaf=0.5`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "write `FORMAT`: bgv, ubj, mix or json"},
			&cli.StringFlag{Name: "format", Aliases: []string{"from"}, Usage: "read IN as `FORMAT`, whatever its content and its name say"},
			&cli.StringFlag{Name: "bgv-version", Usage: "write BGV `VERSION`, from 1.0 to 8.0", DefaultText: "that of the input, or 7.0"},
			&cli.BoolFlag{Name: "partial", Usage: "convert what is whole of a damaged dump, with a warning"},
			&cli.BoolFlag{Name: "exact", Usage: "write UBJSON as JSON with its wire types, which converts back byte for byte"},
			&cli.BoolFlag{Name: "no-check", Usage: "write a model although XGBoost would fail on it or misread it, and fill nothing in"},
			&cli.BoolFlag{Name: "no-mask", Usage: "keep the program's arguments and properties, which may hold passwords, in a cut (--keep or FILE:GRAPH)"},
			&cli.GenericFlag{Name: "set", Value: editFlag{"set", &edits}, Usage: "give a file of the tree a new value, as `PATH=VALUE`"},
			&cli.GenericFlag{Name: "drop", Value: editFlag{"drop", &edits}, Usage: "remove the property, graph, group, tree or member at `PATH`"},
			&cli.GenericFlag{Name: "keep", Value: editFlag{"keep", &edits}, Usage: "keep the graph, group or tree at `PATH`, and remove those not kept"},
			indexFlag(),
		},
		Action: taking(2, 2, func(c *cli.Context, args []string) error { return runConvert(c, args[0], args[1], edits) }),
	}
}

func runConvert(c *cli.Context, in, out string, edits []fs.Edit) error {
	ctx, stop := untilSignalled()
	defer stop()
	conversion := fs.Conversion{
		From: c.String("format"), To: c.String("to"), BGVVersion: c.String("bgv-version"), Edits: edits, Index: c.String("index"),
		Exact: c.Bool("exact"), Unchecked: c.Bool("no-check"), Unmasked: c.Bool("no-mask"),
		Note: func(message string) { say("note: " + message) }, Warn: warn,
	}
	if c.Bool("partial") {
		conversion.Partial = warn
	}
	return fs.Convert(ctx, in, out, conversion)
}
