// This file joins the optimization log's inlining tree to the tree from the dump. The log's
// tree is the more complete, so it gives the shape, and the dump adds lines and nodes. Two
// sites are the same if they have the same bytecode index and callee, and so do all their
// callers.
//
// The log does not name its VM, and two runs may give a method the same id. So the join also
// looks for contradictions, and a tree that has any is not used.

package inlining

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

// shareTolerance allows for the six decimals to which the dump rounds a share.
const shareTolerance = 1e-6

func ofJava(ctx context.Context, c *run.Compilation, last *ir.Graph) (Tree, error) {
	tree, err := fromDump(ctx, c, last)
	if err != nil {
		return Tree{}, err
	}
	if tree.HasPositions && len(c.VM.Files(LogKind)) > 0 {
		tree.Lack = notLogged
	}
	for _, file := range c.VM.Files(LogKind) {
		logged := loggedTrees(ctx, file, c.ID)
		if ctx.Err() != nil {
			return Tree{}, ctx.Err()
		}
		for _, root := range slices.Backward(logged) {
			sites, conflict := withLog(c, tree, root)
			if conflict == "" {
				file.Note(nil)
				return Tree{Sites: sites, isLogged: true, HasPositions: tree.HasPositions}, nil
			}
			file.Note(errors.New("it is of another run: in compilation " + c.ID + ", " + conflict))
			tree.Lack = "The optimization log is of another run: " + conflict + ". " + lacksLog
		}
	}
	return tree, nil
}

// logJoin is the state of joining one tree of the log.
type logJoin struct {
	// joined has the dump's sites that have a place in the new tree.
	joined map[*Site]*Site
	// isNamed has the dump's calls that a remaining call of the log names with their very class.
	isNamed map[*Site]bool
	// called has the simple name of each method that the last graph calls.
	called map[string]bool
	// isFinal says that the dump has positions and ends where the log does, so that both must
	// agree on which calls remain.
	isFinal  bool
	conflict string
}

// withLog returns the sites of both trees together, or else what they disagree on.
func withLog(c *run.Compilation, dumped Tree, root loggedCall) (sites []*Site, conflict string) {
	if comparableName(root.Method) != comparableName(c.Name) {
		return nil, "the log's method is " + root.Method
	}
	j := &logJoin{
		joined: map[*Site]*Site{}, isNamed: map[*Site]bool{}, called: map[string]bool{},
		isFinal: c.Outcome == run.Done && dumped.HasPositions,
	}
	dumped.Walk(func(s *Site, _ int) {
		if s.Call != nil {
			j.called[simpleName(s.Callee)] = true
		}
	})
	top := &Site{Sites: j.sites(root.Calls, dumped.Sites)}
	j.addUnlogged(top, dumped.Sites)
	return top.Sites, j.conflict
}

type siteKey struct {
	bci     int32
	callee  string
	inlined bool
}

// folded merges the copies of each call, which peeling or unrolling a loop makes.
func folded(calls []loggedCall) (distinct []loggedCall) {
	indexes := map[siteKey]int{}
	for _, call := range calls {
		key := siteKey{call.BCI, call.Method, call.Inlined}
		index, isCopy := indexes[key]
		if !isCopy {
			indexes[key] = len(distinct)
			call.Calls = slices.Clone(call.Calls)
			call.Reasons = telling(call.Reasons)
			distinct = append(distinct, call)
			continue
		}
		first := &distinct[index]
		first.Alive = first.Alive || call.Alive
		first.Calls = append(first.Calls, call.Calls...)
		for _, reason := range telling(call.Reasons) {
			first.Reasons = lists.AppendNew(first.Reasons, reason)
		}
	}
	return distinct
}

// telling returns the reasons that say something, with the last decision first. The parser notes of
// every call that it leaves to the inliner that it did so, and an intrinsic only that it replaced the call.
func telling(reasons []string) []string {
	told := lists.Without(reasons, func(reason string) bool {
		return reason == "bytecode parser did not replace invoke" || reason == "Replace with graph."
	})
	slices.Reverse(told)
	return told
}

// sites joins the calls that the log and the dump have in one method.
func (j *logJoin) sites(logged []loggedCall, dumped []*Site) (sites []*Site) {
	byBCI := lists.Group(dumped, func(s *Site) int32 { return s.bci })
	calls := folded(logged)
	for _, call := range calls {
		for _, s := range byBCI[call.BCI] {
			j.isNamed[s] = j.isNamed[s] || call.Alive && comparableName(s.Callee) == comparableName(call.Method)
		}
	}
	for _, call := range calls {
		sites = append(sites, j.site(call, byBCI[call.BCI])...)
	}
	slices.SortStableFunc(sites, byBytecode)
	return sites
}

// site joins a logged call to the dump's sites at its bytecode. It returns a site for each copy
// of the call that remains, or else one site. It returns none if another site shows the call.
func (j *logJoin) site(call loggedCall, dumped []*Site) []*Site {
	site := &Site{Callee: call.Method, Reasons: call.Reasons, Receivers: receiversOf(call), bci: call.BCI}
	if len(dumped) > 0 {
		site.Source = dumped[0].Source
	}
	if call.Inlined {
		var within []*Site
		for _, s := range dumped {
			if s.Kind == Inlined && comparableName(s.Callee) == comparableName(call.Method) {
				j.joined[s] = site
				within = append(within, s.Sites...)
				site.Nodes = append(site.Nodes, s.Nodes...)
			}
		}
		site.Kind = Inlined
		site.Sites = j.sites(call.Calls, within)
		return []*Site{site}
	}
	// The calls that replaced an indirect call are at the same bytecode of the same caller.
	site.Sites = j.sites(call.Calls, dumped)
	copies := j.remainingCopies(call, site, dumped)
	// The copies of a loop may have different calls at one bytecode, and the log gives no bytecode to
	// the calls that a snippet makes.
	remains := slices.ContainsFunc(dumped, call.mayBe) || call.BCI < 0 && j.called[simpleName(call.Method)]
	switch {
	case len(site.Sites) > 0:
		site.Kind = Devirtualized
		site.Sites = append(site.Sites, copies...)
	case len(copies) > 0:
		return copies
	case !call.Alive:
		site.Kind = Deleted
	case remains:
		return nil
	case call.Indirect:
		site.Kind = Indirect
	default:
		site.Kind = Direct
	}
	if call.Alive && !remains && j.isFinal {
		j.conflict = "the call of " + call.Method + " remains only in the log"
	}
	return []*Site{site}
}

// mayBe reports whether a site of the dump may be the logged call. Only the method's name is compared,
// as a late phase may find the receiver's class. The call of a method handle's target may turn back
// into the VM's own linking call.
func (call loggedCall) mayBe(s *Site) bool {
	isLinking := strings.HasPrefix(s.Callee, "java.lang.invoke.MethodHandle.linkTo")
	return s.Call != nil && (isLinking || simpleName(s.Callee) == simpleName(call.Method))
}

// remainingCopies returns the dump's calls that a logged call stands for.
func (j *logJoin) remainingCopies(call loggedCall, logged *Site, dumped []*Site) (copies []*Site) {
	for _, s := range dumped {
		isOfAnother := j.isNamed[s] && (!call.Alive || comparableName(s.Callee) != comparableName(call.Method))
		if j.joined[s] != nil || isOfAnother || !call.mayBe(s) {
			continue
		}
		both := *s
		both.Callee = call.Method
		both.Reasons = call.Reasons
		if len(s.Receivers) == 0 {
			both.Receivers = logged.Receivers
		} else if len(logged.Receivers) > 0 && math.Abs(s.Receivers[0].Share-logged.Receivers[0].Share) > shareTolerance {
			j.conflict = "the receivers of " + call.Method + " differ"
		}
		j.joined[s] = &both
		copies = append(copies, &both)
	}
	return copies
}

// addUnlogged adds the dump's sites that the log lacks, such as the calls that lowering makes.
func (j *logJoin) addUnlogged(parent *Site, dumped []*Site) {
	for _, s := range dumped {
		joined := j.joined[s]
		if joined == nil {
			if s.isParsed {
				j.conflict = s.Callee + " is inlined only in the dump"
			}
			unlogged := *s
			unlogged.Sites = nil
			joined = &unlogged
			parent.Sites = append(parent.Sites, joined)
		}
		j.addUnlogged(joined, s.Sites)
	}
	slices.SortStableFunc(parent.Sites, byBytecode)
}

func receiversOf(call loggedCall) (receivers ir.Receivers) {
	rest := 1.0
	for _, t := range call.Profile.Types {
		receivers = append(receivers, ir.Receiver{Type: t.Name, Share: t.Share})
		rest -= t.Share
	}
	if len(receivers) > 0 && rest > shareTolerance {
		receivers = append(receivers, ir.Receiver{Type: ir.OtherTypes, Share: rest})
	}
	return receivers
}
