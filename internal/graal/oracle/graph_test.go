// This file reads graph.txt, which holds a graph's nodes, properties and edges as Graal dumped
// them. The checks take from it what a node is and where control can flow, by rules of their own.

package oracle

import "strings"

// graph is the rows of graph.txt, by the node's id.
type graph map[string]row

func (c *compilation) graph(p phase) graph {
	g := graph{}
	for _, r := range c.read(p, "graph.txt") {
		if !strings.HasPrefix(r[0], "#") {
			g[r[0]] = r
		}
	}
	return g
}

// sortOf returns the sort of effect that the nodes of a class have, or "".
func sortOf(class string) sort {
	switch class {
	case "LoadField", "LoadIndexed", "ArrayLength", "JavaRead", "Read", "FloatingRead":
		return load
	case "StoreField", "StoreIndexed", "JavaWrite", "Write":
		return store
	case "Invoke", "InvokeWithException":
		return call
	case "If":
		return branch
	}
	if strings.HasSuffix(class, "Barrier") {
		return barrier
	}
	return ""
}

// access returns what a node loads, stores or calls. It is the zero access if the graph lacks the node.
func (g graph) access(id string) access {
	node := g[id]
	if node == nil {
		return access{}
	}
	a := access{sortOf(node[1]), node.detail("location"), lineOf(node.detail("nodeSourcePosition"))}
	if a.sort == call {
		a.target = node.detail("targetMethod")
	}
	return a
}

// escape returns what a node would be as the way out of an object.
func (g graph) escape(id string) escape {
	a := g.access(id)
	if g[id] != nil && g[id][1] == "Return" {
		a.sort = exit
	}
	return escape{a.sort, a.line}
}

// flow returns the nodes that can run directly after each node.
func (g graph) flow() map[string][]string {
	next := map[string][]string{}
	for id, node := range g {
		for _, field := range node[3:] {
			key, value, _ := strings.Cut(field, "=")
			targets := strings.Split(value, ", ")
			switch {
			case strings.HasPrefix(key, ">"), key == "<loopBegin" && node[1] == "LoopEnd":
				next[id] = append(next[id], targets...)
			case key == "<ends":
				for _, end := range targets {
					next[end] = append(next[end], id)
				}
			}
		}
	}
	return next
}

// runsAfter returns the nodes that control can reach from a node.
func runsAfter(flow map[string][]string, id string) map[string]bool {
	reached := map[string]bool{}
	for open := []string{id}; len(open) > 0; open = open[1:] {
		for _, next := range flow[open[0]] {
			if !reached[next] {
				reached[next] = true
				open = append(open, next)
			}
		}
	}
	return reached
}
