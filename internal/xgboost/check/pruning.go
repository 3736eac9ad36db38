package check

import (
	"math"
	"slices"
)

// This file checks splits that an edit has turned into leaves. XGBoost keeps a split's
// threshold and a leaf's value in the same place, so cutting off the children alone makes
// the threshold the value. Such a leaf is recognised by nodes that no row reaches, that
// are not marked as pruned, and that still name it as their parent. The check does not
// have the model from before the edit, so it judges the value by the other leaves.

// implausibleFactor is how many times larger than all other leaves of its tree a new leaf
// must be to be taken for a threshold.
const implausibleFactor = 10

// prunedSplits checks each reached leaf that is the parent of a node in cutOff.
func (c *checker) prunedSplits(n nodes, reached []bool, cutOff []int) {
	if len(cutOff) == 0 {
		return
	}
	children := map[int][]int{}
	for _, node := range cutOff {
		parent := int(n.parents.Numbers[node])
		children[parent] = append(children[parent], node)
	}
	largest := 0.0
	vectorUsers := map[float64]int{}
	for node := range n.NumNodes() {
		if n.IsLeaf(node) && !n.isDeleted(node) {
			vectorUsers[n.Right.Numbers[node]]++
			if children[node] == nil {
				largest = max(largest, math.Abs(n.Conditions.Numbers[node]))
			}
		}
	}
	for node := range n.NumNodes() {
		right := n.Right.Numbers[node]
		switch {
		case !reached[node] || !n.IsLeaf(node) || children[node] == nil:
		case n.LeafSize == 1:
			c.newLeaf(n, node, n.leavesBelow(node, children), largest)
		case n.HasLeafWeights && vectorUsers[right] > 1 && slices.Contains(children[node], int(right)):
			c.fault(n.Right.PathAt(node), "the node is now a leaf, but this still names its right child: give the number of its vector in leaf_weights")
		}
	}
}

// leavesBelow returns the values of the leaves that were cut off from a node.
func (n nodes) leavesBelow(node int, children map[int][]int) (values []float64) {
	for pending := slices.Clone(children[node]); len(pending) > 0; pending = pending[1:] {
		below := pending[0]
		if children[below] == nil {
			values = append(values, n.Conditions.Numbers[below])
		}
		pending = append(pending, children[below]...)
	}
	return values
}

func (c *checker) newLeaf(n nodes, node int, replaced []float64, largest float64) {
	const advice = "set the leaf's value here and, to confirm it, in base_weights"
	switch leaf := n.Conditions.Numbers[node]; {
	case leaf == n.baseWeights.Numbers[node]:
	case math.Abs(leaf) > implausibleFactor*largest || float32(leaf) == math.SmallestNonzeroFloat32: // A categorical split has the latter.
		c.fault(n.Conditions.PathAt(node), "the node is now a leaf, and %v looks as if it is still its threshold: "+advice, float32(leaf))
	case leaf < slices.Min(replaced) || leaf > slices.Max(replaced):
		c.warn(n.Conditions.PathAt(node), "the node is now a leaf, and %v, which is outside the leaves that it replaces, may still be its threshold: "+advice, float32(leaf))
	}
}
