// This file tells a diff of two runs why the calls of a compilation remain.

package inlining

import (
	"context"
	"strings"

	"bgvfs/internal/graal/run"
)

// Refusals is a [run.Refusals].
func Refusals(ctx context.Context, c *run.Compilation) (map[string]run.Refusal, error) {
	if !c.HasFinalGraph() {
		return nil, nil
	}
	tree, err := Of(ctx, c)
	byNode := map[string]run.Refusal{}
	tree.Walk(func(s *Site, _ int) {
		if s.Call != nil && len(s.Reasons) > 0 {
			byNode[s.Call.Name] = run.Refusal{Reason: s.Reasons[0], FollowsTiming: followsTiming(s.Reasons[0])}
		}
	})
	return byNode, err
}

// followsTiming reports whether the inliner weighed a call, which it shows by giving the call's relevance.
// It weighs by the profile so far, and by the callee's code if that happens to be compiled already.
func followsTiming(reason string) bool { return strings.Contains(reason, "relevance=") }
