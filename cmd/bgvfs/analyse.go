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
		Name: "diff", Usage: "compare two graphs, also of different runs", ArgsUsage: "A B",
		Description: `Each is FILE:INDEX, or a graph's directory in a mount. Nodes are matched by class, properties and
neighbours, not by id. The exit status is 1 if the graphs differ.

   bgvfs diff good.bgv:12 bad.bgv:12
   bgvfs diff /tmp/g/dumps/good.bgv/12 /tmp/g/dumps/bad.bgv/12`,
		Flags:  sourceFlags(&cli.BoolFlag{Name: "all", Usage: "also compare addresses, hashes, positions and bookkeeping"}),
		Action: runDiff,
	}
}

func runDiff(c *cli.Context) error {
	args, err := arguments(c, 2, 2)
	if err != nil {
		return err
	}
	options, err := sourceOptions(c)
	if err != nil {
		return err
	}
	different, err := fs.Diff(c.Context, os.Stdout, args[0], args[1], c.Bool("all"), options)
	if err == nil && different {
		return exitCode(exitNo)
	}
	return err
}

func renderCommand() *cli.Command {
	return &cli.Command{
		Name: "render", Usage: "draw a graph or a model's tree, with Graphviz", ArgsUsage: "TARGET",
		Description: `TARGET is FILE:INDEX, or in a mount the directory of a graph or a node, or a file in trees/.

   bgvfs render dumps.bgv:3 -o graph.svg
   bgvfs render /tmp/g/dumps/dumps.bgv/3 --around 12,14 -o part.png
   bgvfs render model.ubj:0 -o tree.pdf`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write `FILE`: .svg, .png, .pdf or .dot, or - for SVG on standard output", Value: "graph.svg", TakesFile: true},
			&cli.StringSliceFlag{Name: "around", Usage: "draw only the nodes with these `IDS`, and their neighbours"},
			&cli.BoolFlag{Name: "all", Usage: "draw every node, frame states too"},
		),
		Action: runRender,
	}
}

func runRender(c *cli.Context) error {
	args, err := arguments(c, 1, 1)
	if err != nil {
		return err
	}
	options, err := sourceOptions(c)
	if err != nil {
		return err
	}
	output := c.String("output")
	extension := strings.TrimPrefix(filepath.Ext(output), ".")
	drawing := fs.Drawing{Format: cmp.Or(strings.ToLower(extension), "svg"), All: c.Bool("all")}
	for _, text := range c.StringSlice("around") {
		id, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return fmt.Errorf("%q is not a node id: write --around 12,14", text)
		}
		drawing.Around = append(drawing.Around, int32(id))
	}
	picture, err := fs.Render(c.Context, args[0], drawing, options)
	if err != nil {
		return err
	}
	if output == "-" {
		_, err = os.Stdout.Write(picture)
		return err
	}
	if err := os.WriteFile(output, picture, 0o666); err != nil {
		return fmt.Errorf("%w: give another file with -o", err)
	}
	if !c.IsSet("output") {
		say("wrote " + output)
	}
	return nil
}
