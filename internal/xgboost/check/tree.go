package check

import (
	"math"
	"slices"
	"strconv"

	"bgvfs/internal/outline"
	"bgvfs/internal/xgboost"
	"bgvfs/internal/xgboost/layout"
)

// tree holds the facts about a checked tree that the rules for the whole model need.
type tree struct {
	id       int // or noID
	isObject bool
	leafSize int // or 0, after a fault
	// The highest feature that a split uses, or -1, and a node that uses it.
	feature, featureNode int
	leafWeights          bool
	declaredFeatures     int
}

const noID = -1

// nodes is a tree whose arrays are known to be present and equal in length.
type nodes struct {
	*xgboost.Tree
	parents, baseWeights *outline.Value
	types                *outline.Value // may be nil
}

func (c *checker) tree(v *outline.Value) tree {
	t := tree{id: noID, feature: -1}
	if c.is(v, '{') == nil {
		return t
	}
	c.unknownKeys(v)
	t.isObject = true
	if id, ok := v.Get("id").Integer(); ok && id >= 0 {
		t.id = int(min(id, math.MaxInt32))
	}
	params := c.want(v, "tree_param", '{')
	t.declaredFeatures, _ = c.count(c.member(params, "num_feature"), 0, math.MaxUint32)
	leafSize, ok := c.count(c.member(params, "size_leaf_vector"), 0, math.MaxInt32)
	if !ok {
		return t
	}
	n := nodes{Tree: xgboost.TreeOf(v)}
	t.leafSize = max(leafSize, 1)
	t.leafWeights = n.HasLeafWeights
	if !c.arrays(&n) {
		return t
	}
	c.follow(params, "num_nodes", n.NumNodes(), "the length of the tree's arrays")
	faultsBefore := c.faults.count()
	c.categoricalSplits(v, n)
	hasCutOff := c.walk(n, &t)
	switch {
	case !hasCutOff || c.faults.count() > faultsBefore:
	case c.repairing:
		c.eraseCutOff(n)
	case n.LeafSize == 1:
		c.suspect(breaksSomeUses, n.Path(), "", "nodes are cut off and not marked as pruned, so "+updateFails+": prune a split by setting its props/leaf, or in JSON")
	}
	if n.LeafSize == 1 && (params.Get("num_deleted") != nil || n.NumDeleted() > 0) {
		c.follow(params, "num_deleted", n.NumDeleted(), "the number of pruned nodes")
	} else {
		c.count(params.Get("num_deleted"), 0, math.MaxInt32)
	}
	return t
}

func (c *checker) eraseCutOff(n nodes) {
	switch changed, err := n.EraseCutOff(); {
	case err != nil:
		c.fault(n.Path(), "%v", err)
	case changed:
		c.repairs.add("cut off", "the nodes that are cut off (erased)")
	}
}

// treeArray checks the type of a tree's array, and returns it. XGBoost needs either
// all of a tree's arrays typed, or none of them.
func (c *checker) treeArray(tree *outline.Value, key string) *outline.Value {
	types := []byte{layout.ArrayTypes[key]}
	kind := outline.KindOf(types[0])
	if key == "split_indices" {
		types = append(types, 'L')
	}
	if parents := tree.Get("parents"); parents != nil && parents.Marker == '[' && parents.Element == untyped {
		types = []byte{untyped}
	}
	return c.numbers(c.member(tree, key), kind, types...)
}

// arrays checks the types and lengths of a tree's arrays, and fills in those that n lacks.
func (c *checker) arrays(n *nodes) (ok bool) {
	array := func(key string) *outline.Value { return c.treeArray(n.Value, key) }
	perNode := []*outline.Value{array("left_children"), array("right_children")}
	n.parents = array("parents")
	perNode = append(perNode, n.parents, array("split_indices"), array("split_conditions"), array("default_left"))
	n.baseWeights = array("base_weights")
	if n.Get("split_type") != nil || n.Get("categories_nodes") != nil {
		n.types = array("split_type")
		perNode = append(perNode, n.types)
	}
	ok = n.baseWeights != nil
	if n.LeafSize == 1 {
		perNode = append(perNode, n.baseWeights)
	} else if n.HasLeafWeights {
		ok = array("leaf_weights") != nil && ok
	}
	if n.LeafSize == 1 || n.HasLeafWeights {
		perNode = append(perNode, array("loss_changes"), array("sum_hessian"))
	}
	count := commonLength(perNode)
	for _, array := range perNode {
		ok = c.hasLength(array, count, "that of the tree's other arrays") && ok
	}
	if ok && count == 0 {
		c.fault(n.Path(), "a tree needs at least one node")
		return false
	}
	if ok && n.LeafSize > 1 && !n.HasLeafWeights {
		ok = c.hasLength(n.baseWeights, count*n.LeafSize, "size_leaf_vector for each node")
	}
	return ok
}

// commonLength returns the length that most of the arrays have, so that the fault can
// name the array that differs.
func commonLength(arrays []*outline.Value) int {
	votes := map[int]int{}
	common := 0
	for _, array := range arrays {
		if array == nil {
			continue
		}
		votes[array.Length]++
		if votes[array.Length] > votes[common] {
			common = array.Length
		}
	}
	return common
}

// walk checks the nodes that a row can reach. For an unreachable node it checks only
// the parent, which is the only link that XGBoost follows from such a node. It reports
// whether any such node lacks the mark of a pruned node.
func (c *checker) walk(n nodes, t *tree) (hasCutOff bool) {
	if root := n.parents.Numbers[0]; root != xgboost.NoNode && (root != math.MaxInt32 || n.LeafSize > 1) {
		c.fault(n.parents.PathAt(0), "the root has no parent: write -1")
	}
	if n.IsDeleted(0) {
		c.fault(n.Features.PathAt(0), "this marks the root as pruned")
	}
	w := n.Walk(0)
	for w.Next() {
		node := w.ID
		if n.HasBadCover(node) {
			c.suspect(breaksSomeUses, n.Covers.PathAt(node), "", "a cover is %v, so pred_contribs fails", n.Covers.Numbers[node])
		}
		if n.IsLeaf(node) {
			c.leaf(n, node)
			continue
		}
		c.split(n, node)
		c.recordUse(n, node)
		if feature := n.Feature(node); feature > t.feature {
			t.feature = feature
			t.featureNode = node
		}
		hasLeft := c.child(n, n.Left, w)
		hasRight := c.child(n, n.Right, w)
		if left, right := n.Children(node); hasLeft && hasRight && !n.isCategorical(node) && right != left+1 {
			c.fault(n.Right.PathAt(node), "it must be the left child plus 1, which is where XGBoost goes whatever this says")
		}
	}
	var cutOff []int
	for node := 1; node < n.NumNodes(); node++ {
		if !w.Reached[node] && c.within(n.parents, node, n.NumNodes(), "node") && !n.IsDeleted(node) {
			cutOff = append(cutOff, node)
		}
	}
	c.prunedSplits(n, w.Reached, cutOff)
	return len(cutOff) > 0
}

// child checks a child of the walk's node, and follows it if it is sound.
func (c *checker) child(n nodes, side *outline.Value, w *xgboost.Walk) bool {
	if !c.within(side, w.ID, n.NumNodes(), "node") {
		return false
	}
	child := int(side.Numbers[w.ID])
	switch {
	case w.Reached[child]:
		c.fault(side.PathAt(w.ID), "node %d is in the tree already, so this makes a cycle or a shared branch", child)
	case n.IsDeleted(child):
		c.fault(side.PathAt(w.ID), "node %d is marked as pruned, by its split_indices", child)
	case n.parents.Numbers[child] != float64(w.ID):
		c.fault(side.PathAt(w.ID), "it is node %d, but parents[%[1]d] is %.0f", child, n.parents.Numbers[child])
	default:
		w.Follow(child)
		return true
	}
	return false
}

func (n nodes) isCategorical(node int) bool { return n.types != nil && n.types.Numbers[node] == 1 }

func (c *checker) split(n nodes, node int) {
	if n.Features.Numbers[node] < 0 {
		c.fault(n.Features.PathAt(node), "a feature's number cannot be negative")
	}
	if way := n.DefaultLeft.Numbers[node]; way != 0 && way != 1 {
		c.fault(n.DefaultLeft.PathAt(node), "it must be 0 or 1")
	}
	if !n.isCategorical(node) {
		c.noNaN(n.Conditions, node, "a threshold")
	}
}

func (c *checker) leaf(n nodes, node int) {
	switch {
	case n.HasLeafWeights && !c.within(n.Right, node, n.Leaves.Length/n.LeafSize, "vector of leaf_weights"):
	case !n.HasLeafWeights && n.Right.Numbers[node] != xgboost.NoNode:
		c.fault(n.Left.PathAt(node), "-1 makes the node a leaf, but it has a right child")
	default:
		c.finite(n.Leaves, n.LeafStart(node), n.LeafStart(node)+n.LeafSize, "a leaf's value")
	}
}

// treeInModel checks tree i against the model's features, outputs and version.
func (c *checker) treeInModel(trees *outline.Value, i int) {
	t := c.trees[trees][i]
	if c.features > 0 && t.feature >= c.features {
		c.fault(trees.PathAt(i)+".split_indices["+strconv.Itoa(t.featureNode)+"]",
			"there is no feature %d: they are numbered from 0, and there are %d", t.feature, c.features)
	}
	if t.leafSize > 0 && t.declaredFeatures < c.features {
		c.suspect(breaksSomeUses, trees.PathAt(i)+".tree_param.num_feature", "", "it is less than the model's %d, so "+updateFails, c.features)
	}
	switch {
	case t.leafSize > 1 && c.outputs > 0 && t.leafSize != c.outputs:
		c.fault(trees.PathAt(i)+".tree_param.size_leaf_vector", "it is %d, but the model's outputs number %d", t.leafSize, c.outputs)
	case t.leafSize > 1 && !t.leafWeights && c.version >= leafWeights:
		c.fault(trees.PathAt(i)+".leaf_weights", "it is missing, and XGBoost needs it from 3.2")
	case t.leafSize > 1 && t.leafWeights && c.version != 0 && c.version < leafWeights:
		c.fault(trees.PathAt(i)+".leaf_weights", "XGBoost reads it only from 3.2, and .version is older")
	}
}

// This part checks splits that an edit has turned into leaves. XGBoost keeps a split's
// threshold and a leaf's value in the same place, so cutting off the children alone makes
// the threshold the value. Such a leaf is recognised by nodes that no row reaches, that
// are not marked as pruned, and that still name it as their parent. The check does not
// have the model from before the edit, so it warns of any value that base_weights does not
// confirm, and refuses one that is far from the other leaves.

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
		if n.IsLeaf(node) && !n.IsDeleted(node) {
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
			c.newLeaf(n, node, largest)
		case n.HasLeafWeights && vectorUsers[right] > 1 && slices.Contains(children[node], int(right)):
			c.fault(n.Right.PathAt(node), "the node is now a leaf, but this still names its right child: give the number of its vector in leaf_weights")
		}
	}
}

func (c *checker) newLeaf(n nodes, node int, largest float64) {
	const advice = "set the leaf's value here and, to confirm it, in base_weights"
	switch leaf := n.Conditions.Numbers[node]; {
	case leaf == n.baseWeights.Numbers[node]:
	case math.Abs(leaf) > implausibleFactor*largest || float32(leaf) == math.SmallestNonzeroFloat32: // A categorical split has the latter.
		c.fault(n.Conditions.PathAt(node), "the node is now a leaf, and %v looks as if it is still its threshold: "+advice, float32(leaf))
	default:
		c.warn(n.Conditions.PathAt(node), "the node is now a leaf, and %v may still be its threshold: "+advice, float32(leaf))
	}
}
