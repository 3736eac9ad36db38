package main

import (
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name: "man", Usage: "print the manual page",
		Description: `Read it with:

   bgvfs man | man -l -`,
		Action: taking(0, 0, func(c *cli.Context, _ []string) error {
			_, err := c.App.Writer.Write(md2man.Render([]byte(manual(newApp()))))
			return err
		}),
	}
}

// manual is the help of every command, as Markdown.
func manual(app *cli.App) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%% BGVFS 1\n\n# NAME\n\n%s - %s\n\n", app.Name, app.Usage)
	fmt.Fprintf(&page, "# SYNOPSIS\n\n**%s** *COMMAND* [*FLAG*...] [*ARGUMENT*...]\n\n", app.Name)
	fmt.Fprintf(&page, "# DESCRIPTION\n\n%s\n\n# COMMANDS\n\n", withCodeBlocks(app.Description))
	describe(&page, app.Name, app.Commands)
	page.WriteString(`# FILES

**~/.cache/bgvfs**
: Indexes. It follows XDG_CACHE_HOME. Temporary ones go to TMPDIR.

**$TMPDIR/bgvfs-mount-PID-N**
: The mount of an inbox, while its daemon lives.

**./bgvfs-out**
: The inbox's outputs, and received dumps.

***MOUNTPOINT*/README**
: The tree on one screen.

# SEE ALSO

**fusermount3**(1), **dot**(1), **jq**(1)
`)
	return page.String()
}

func describe(page *strings.Builder, parent string, commands []*cli.Command) {
	for _, command := range commands {
		name := parent + " " + command.Name
		fmt.Fprintf(page, "## %s %s\n\n%s%s. %s\n\n", name, command.ArgsUsage,
			strings.ToUpper(command.Usage[:1]), command.Usage[1:], withCodeBlocks(command.Description))
		for _, flag := range command.Flags {
			names, usage, _ := strings.Cut(flag.String(), "\t")
			fmt.Fprintf(page, "**%s**\n: %s\n\n", strings.TrimSpace(names), usage)
		}
		describe(page, name, command.Subcommands)
	}
}

func withCodeBlocks(description string) string {
	return strings.ReplaceAll(description, "\n   ", "\n    ")
}
