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

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the completion script for a shell", ArgsUsage: "bash|zsh|fish",
		Description: `Put one of these in the shell's start-up file:

   source <(bgvfs completion bash)
   source <(bgvfs completion zsh)
   bgvfs completion fish | source`,
		Action: taking(1, 1, func(c *cli.Context, args []string) (err error) {
			var script string
			switch args[0] {
			case "bash":
				script = bashCompletion(c.App.Commands)
			case "zsh":
				script = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" + bashCompletion(c.App.Commands)
			case "fish":
				script, err = fishCompletion(c.App)
			default:
				err = fmt.Errorf("there is no completion for %q: use bash, zsh or fish", args[0])
			}
			fmt.Print(script)
			return err
		}),
	}
}

// bashCompletion offers commands and flags, and leaves all else to the shell's file names.
func bashCompletion(commands []*cli.Command) string {
	var cases strings.Builder
	var add func(path string, commands []*cli.Command)
	add = func(path string, commands []*cli.Command) {
		for _, command := range commands {
			add(path+command.Name+" ", command.Subcommands)
			words := commandNames(command.Subcommands, " ")
			if command.Name == "completion" {
				words = strings.ReplaceAll(command.ArgsUsage, "|", " ")
			}
			fmt.Fprintf(&cases, "    '%s%s '*) words='%s' flags='%s' ;;\n", path, command.Name, words, flagNames(command.Flags))
		}
	}
	add("", commands)
	return fmt.Sprintf(`_bgvfs() {
  local current=${COMP_WORDS[COMP_CWORD]} before= words= flags= i
  for ((i = 1; i < COMP_CWORD; i++)); do before+="${COMP_WORDS[i]} "; done
  case $before in
    '') words='%s' flags='--help --version' ;;
%s  esac
  [[ $current == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _bgvfs bgvfs
`, commandNames(commands, " "), &cases)
}

func flagNames(flags []cli.Flag) string {
	names := "--help"
	for _, flag := range flags {
		if flag != cli.HelpFlag {
			names += " --" + flag.Names()[0]
		}
	}
	return names
}

// fishCompletion undoes the library's -f, which would keep fish from completing a command's files.
func fishCompletion(app *cli.App) (string, error) {
	script, err := app.ToFishCompletion()
	return strings.ReplaceAll(script, "' -f -l ", "' -l "), err
}
