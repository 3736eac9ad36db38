package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"bgvfs/fs"
	"bgvfs/internal/collector"
)

func indexFlag() cli.Flag {
	return &cli.StringFlag{Name: "index", Usage: "keep indexes in `DIR`", DefaultText: "~/.cache/bgvfs", TakesFile: true}
}

// sourceFlags adds the flags of every command that reads a source.
func sourceFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		&cli.StringFlag{Name: "format", Usage: "read sources as `FORMAT`: bgv, ubj, json or mix; in a directory, take such files too"},
		&cli.GenericFlag{Name: "with", Value: new(repeated), TakesFile: true, Usage: "also read the VM's log in `FILE`, as if it lay beside the dumps; may be repeated"},
		indexFlag(),
		&cli.StringFlag{Name: "cache-size", Value: "96MiB", Usage: "keep up to `SIZE` of decoded graphs and rendered files in memory"},
	)
}

// repeated is the value of a flag that may be repeated. Unlike cli.StringSlice, it leaves the
// commas in a path or a glob alone.
type repeated []string

func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

func (r *repeated) String() string { return strings.Join(*r, " ") }

func sourceOptions(c *cli.Context) (fs.Options, error) {
	size, err := humanize.ParseBytes(c.String("cache-size"))
	if err != nil || size > math.MaxInt64/4 {
		return fs.Options{}, fmt.Errorf("--cache-size %q is not a size: write it as in 512MiB or 2G", c.String("cache-size"))
	}
	collector.Tune(int64(size))
	return fs.Options{
		Format: c.String("format"), With: *c.Generic("with").(*repeated), Index: c.String("index"),
		CacheSize: max(int64(size), 1), Progress: newProgress(), Warn: warn,
	}, nil
}

// withSources makes the action of a command that has sourceFlags. The action checks
// the number of arguments, and calls run with them and with the options.
func withSources(least, most int, run func(c *cli.Context, args []string, options fs.Options) error) cli.ActionFunc {
	return taking(least, most, func(c *cli.Context, args []string) error {
		options, err := sourceOptions(c)
		if err != nil {
			return err
		}
		return run(c, args, options)
	})
}

func warn(message string) {
	clearProgress()
	say("warning: " + message)
}

func onTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }

// clearProgress wipes the line of a progress bar.
func clearProgress() {
	if onTerminal() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// newProgress returns a reporter that draws a bar once indexing has taken a moment.
func newProgress() func(done, total int64) {
	if !onTerminal() {
		return nil
	}
	start := time.Now()
	var mu sync.Mutex // guards bar
	var bar *progressbar.ProgressBar
	return func(done, total int64) {
		mu.Lock()
		defer mu.Unlock()
		if bar == nil && time.Since(start) > 100*time.Millisecond {
			bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("indexing"),
				progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set64(done)
		}
	}
}

// untilSignalled returns a context that ends at the first SIGINT, SIGTERM or SIGHUP, so
// that a command can clear up. A second signal kills the process.
func untilSignalled() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
