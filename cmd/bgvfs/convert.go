package main

import (
	"github.com/urfave/cli/v2"

	"bgvfs/fs"
)

func convertCommand() *cli.Command {
	return &cli.Command{
		Name: "convert", Usage: "turn a dump into JSON, or JSON into a dump", ArgsUsage: "IN OUT",
		Description: `OUT's extension gives the format and the compression. Either may be - for a pipe.

   bgvfs convert dumps.bgv dumps.json
   bgvfs convert model.ubj - | jq '.learner.attributes.note = "x"' | bgvfs convert - edited.ubj
   bgvfs convert from-igv.bgv for-seafoam.bgv --bgv-version 7.0`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "write `FORMAT`: bgv, ubj, mix or json"},
			&cli.StringFlag{Name: "format", Aliases: []string{"from"}, Usage: "read IN as `FORMAT`, whatever its content and its name say"},
			&cli.StringFlag{Name: "bgv-version", Usage: "write BGV `VERSION`, from 1.0 to 8.0", DefaultText: "that of the input, or 7.0"},
			&cli.BoolFlag{Name: "partial", Usage: "convert what is whole of a damaged dump, with a warning"},
			&cli.BoolFlag{Name: "exact", Usage: "write UBJSON as JSON with its wire types, which converts back byte for byte"},
			&cli.BoolFlag{Name: "no-check", Usage: "write a model although XGBoost would fail on it or misread it, and fill nothing in"},
		},
		Action: runConvert,
	}
}

func runConvert(c *cli.Context) error {
	args, err := arguments(c, 2, 2)
	if err != nil {
		return err
	}
	tuneCollector(128 << 20) // an XGBoost model is held whole
	ctx, stop := untilSignalled()
	defer stop()
	conversion := fs.Conversion{From: c.String("format"), To: c.String("to"), BGVVersion: c.String("bgv-version")}
	conversion.Exact = c.Bool("exact")
	conversion.Unchecked = c.Bool("no-check")
	conversion.Note = func(message string) { say("note: " + message) }
	conversion.Warn = warn
	if c.Bool("partial") {
		conversion.Partial = warn
	}
	return fs.Convert(ctx, args[0], args[1], conversion)
}
