package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"bgvfs/fs"
	"bgvfs/internal/text/names"
)

// expect does the work of query --expect. It prints the matches only if their number is wrong.
func expect(dumps *fs.Dumps, terms []string, expected string, asJSON bool) error {
	least, most, ok := parseRange(expected)
	if !ok {
		return fmt.Errorf("--expect %q: write a count, or a range such as 1.. or 2..4", expected)
	}
	count, err := dumps.Count(terms)
	if err != nil {
		return err
	}
	if least <= count && count <= most {
		return nil
	}
	if _, err := dumps.Query(os.Stdout, terms, asJSON); err != nil {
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
