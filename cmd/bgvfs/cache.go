package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"bgvfs/index"
	"bgvfs/internal/defaults"
	"bgvfs/internal/text/plain"
)

func cacheCommand() *cli.Command {
	return &cli.Command{
		Name: "cache", Usage: "list or remove indexes", Action: unknownCommand,
		Description: `There is an index for each set of sources. Any can be removed, and is made again when needed.

   bgvfs cache list
   bgvfs cache clean --stale`,
		Subcommands: []*cli.Command{
			{
				Name: "list", Usage: "print a tab-separated line for each index", Flags: []cli.Flag{indexFlag()},
				Action: withStores(listStores),
			},
			{
				Name: "clean", Usage: "remove the indexes that are not in use",
				Flags:  []cli.Flag{&cli.BoolFlag{Name: "stale", Usage: "only those whose sources are gone"}, indexFlag()},
				Action: withStores(cleanStores),
			},
		},
	}
}

// withStores makes the action of a cache subcommand. It passes run the indexes, most
// recently used first.
func withStores(run func(*cli.Context, []index.Store) error) cli.ActionFunc {
	return taking(0, 0, func(c *cli.Context, _ []string) error {
		stores, err := index.Stores(cmp.Or(c.String("index"), defaults.Index()))
		if err != nil {
			return err
		}
		slices.SortFunc(stores, func(a, b index.Store) int { return b.LastUsed.Compare(a.LastUsed) })
		return run(c, stores)
	})
}

// isStale reports whether any source of an index no longer exists.
func isStale(store index.Store) bool {
	return slices.ContainsFunc(store.Arguments, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, os.ErrNotExist)
	})
}

func listStores(_ *cli.Context, stores []index.Store) error {
	fmt.Println("size\tlast used\tstate\tindex\tsources")
	for _, store := range stores {
		state := "idle"
		if store.InUse {
			state = "in use"
		} else if isStale(store) {
			state = "stale"
		}
		fmt.Printf("%s\t%s\t%s\t%s\t%s\n", humanize.Bytes(uint64(store.Bytes)), store.LastUsed.Format(time.DateTime), state,
			plain.Printable(store.Dir), plain.Printable(strings.Join(store.Arguments, ", ")))
	}
	return nil
}

func cleanStores(c *cli.Context, stores []index.Store) (err error) {
	var removed, inUse int
	var bytes int64
	for _, store := range stores {
		switch {
		case store.InUse:
			inUse++
		case !c.Bool("stale") || isStale(store):
			if removeErr := store.Remove(); removeErr != nil {
				err = errors.Join(err, fmt.Errorf("cannot remove %s: %w", store.Dir, removeErr))
				continue
			}
			removed++
			bytes += store.Bytes
		}
	}
	fmt.Printf("Removed %s (%s); %d in use.\n", english.Plural(removed, "index", "indexes"), humanize.Bytes(uint64(bytes)), inUse)
	return err
}
