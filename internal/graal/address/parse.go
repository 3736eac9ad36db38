package address

import (
	"strconv"
	"strings"
)

// Parse reads an address or an offset as profilers and debuggers print it. That is
// hexadecimal in either case, with or without 0x, and with any number of leading zeros.
func Parse(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(name), "0x"), 16, 64)
	return number, err == nil
}
