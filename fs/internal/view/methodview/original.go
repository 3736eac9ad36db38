package methodview

import (
	"context"
	"strconv"
	"strings"

	"bgvfs/fs/internal/view"
)

// This file lets an edit name a group or a graph by its path in methods/.

var (
	_ view.Derived = methodDir{}
	_ view.Derived = phasesDir{}
)

// Original returns the group of a compilation.
func (d methodDir) Original(ctx context.Context, name string) (string, error) {
	x, err := d.scope.Index(ctx)
	if err != nil {
		return "", err
	}
	for _, m := range x.methods[d.name] {
		if strconv.Itoa(m.number) == name {
			return m.Path, nil
		}
	}
	return "", nil
}

// Original returns the graph of a listing or a diff.
func (d phasesDir) Original(ctx context.Context, name string) (string, error) {
	c, err := d.compilation.current(ctx)
	if err != nil {
		return "", err
	}
	for position, phase := range c.Phases {
		if suffix, ok := strings.CutPrefix(name, c.stem(position)); ok && (suffix == codeSuffix || suffix == diffSuffix) {
			return phase.Path(), nil
		}
	}
	return "", nil
}
