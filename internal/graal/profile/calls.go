// This file counts the samples of JFR by their callers, which gives the time within a call or a method.

package profile

import (
	"context"

	"bgvfs/internal/graal/run"
	"bgvfs/internal/memo"
	"bgvfs/internal/source/jfr"
)

// calls has the samples that were taken within the calls from each chain, and within each method.
type calls struct {
	fromChain map[chain]int
	inMethod  map[string]int
	total     int
}

func (p *Profile) countCalls(ctx context.Context) (calls, error) {
	counted := calls{fromChain: map[chain]int{}, inMethod: map[string]int{}}
	var names methodNames
	// A recursion has the same call many times, and its sample counts once.
	chains := map[chain]bool{}
	methods := map[string]bool{}
	err := p.eachEvent(ctx, func(e jfr.Event, _ *jfrFacts) error {
		if e.Kind != jfr.ExecutionSample || ofThread(e.Thread) == Compiler {
			return nil
		}
		counted.total++
		clear(chains)
		clear(methods)
		callers := e.Stack[len(innermostCode(e.Stack)):]
		for frames := innermostCode(callers); len(frames) > 0; frames = innermostCode(callers) {
			chains[chainOfFrames(frames)] = true
			callers = callers[len(frames):]
		}
		for _, f := range e.Stack {
			methods[names.of(f.Method)] = true
		}
		for site := range chains {
			counted.fromChain[site]++
		}
		for method := range methods {
			counted.inMethod[method]++
		}
		return nil
	})
	return counted, err
}

// Within implements run.Profile. JFR has no frames of guest functions.
func (p *Profile) Within(ctx context.Context, c *run.Compilation) (run.Share, error) {
	if c.Unit.Guest {
		return run.Share{}, nil
	}
	counted, err := once(ctx, p.calls, p.countCalls)
	return run.Share{Part: counted.inMethod[run.WithoutEntry(c.Method)], Whole: counted.total}, err
}

// methodNames spells the methods of JFR as compilations.tsv does.
type methodNames struct{ known memo.Map[jfr.Method, string] }

func (n *methodNames) of(m *jfr.Method) string {
	return n.known.Get(*m, func() string { return methodNamed(signatureOf(m)) })
}

func signatureOf(m *jfr.Method) string { return m.Class + "." + m.Name + m.Descriptor }
