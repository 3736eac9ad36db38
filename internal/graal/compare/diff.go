package compare

import (
	"strconv"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/row"
)

// AppendDiff appends diff.txt for after. The Graph of before is nil if after is
// the first of its group, and every node then counts as added.
func AppendDiff(dst []byte, before, after Phase) []byte {
	d := between(ir.New(before.Graph), ir.New(after.Graph))
	if before.Graph == nil {
		dst = row.Append(dst, "before", row.None, row.None)
	} else {
		dst = row.Append(dst, "before", strconv.Itoa(before.Index), before.Title)
	}
	dst = row.Append(dst, "after", strconv.Itoa(after.Index), after.Title)
	dst = d.appendTotals(dst)
	for _, f := range fates(d.before, d.after) {
		if f.next == nil {
			dst = row.Append(dst, "eliminated", row.Node(f.Node), f.Type, f.source)
		}
	}
	dst = d.appendRemovedAndAdded(dst)
	for _, c := range d.changed {
		node := row.Node(c.new)
		for _, difference := range c.differences {
			dst = row.Append(dst, difference.fields(node, d.before, d.after)...)
		}
	}
	return dst
}
