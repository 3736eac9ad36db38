package check

import (
	"math"
	"strconv"

	"bgvfs/internal/xgboost/layout"
)

// tree holds the facts about a checked tree that the rules for the whole model need.
type tree struct {
	id       int // or noID
	idPlace  place
	leafSize int // or 0, after a fault
	// The highest feature that a split uses, or -1, and a node that uses it.
	feature, featureNode int
	leafWeights          bool
}

const (
	noID   = -1
	noNode = -1
)

// nodes holds the arrays of a tree, once they are known to be present and equal in
// length.
type nodes struct {
	count, leafSize                                        int
	left, right, parents, features, conditions, defaultWay *value
	types                                                  *value // may be nil
	baseWeights, leafWeights                               *value // the latter may be nil
}

func (c *checker) tree(v *value) tree {
	t := tree{id: noID, feature: -1}
	if c.is(v, '{') == nil {
		return t
	}
	c.unknownKeys(v)
	t.idPlace = v.placeOf("id")
	if id := v.get("id"); id != nil && kindOf(id.marker) == integers && id.number >= 0 {
		t.id = int(min(id.number, math.MaxInt32))
	}
	params := c.want(v, "tree_param", '{')
	c.count(c.member(params, "num_feature"), 0, math.MaxUint32)
	leafSize, ok := c.count(c.member(params, "size_leaf_vector"), 0, math.MaxInt32)
	if !ok {
		return t
	}
	t.leafSize = max(leafSize, 1)
	t.leafWeights = v.get("leaf_weights") != nil
	n, ok := c.nodes(v, t.leafSize)
	if !ok {
		return t
	}
	c.follow(params, "num_nodes", n.count, "the length of the tree's arrays")
	if n.leafSize == 1 && (params.get("num_deleted") != nil || n.deleted() > 0) {
		c.follow(params, "num_deleted", n.deleted(), "the number of pruned nodes")
	} else {
		c.count(params.get("num_deleted"), 0, math.MaxInt32)
	}
	c.categoricalSplits(v, n)
	c.walk(n, &t)
	return t
}

// treeArray checks the type of a tree's array, and returns it. XGBoost needs either
// all of a tree's arrays typed, or none of them.
func (c *checker) treeArray(tree *value, key string) *value {
	types := []byte{layout.ArrayTypes[key]}
	kind := kindOf(types[0])
	if key == "split_indices" {
		types = append(types, 'L')
	}
	if parents := tree.get("parents"); parents != nil && parents.marker == '[' && parents.element == untyped {
		types = []byte{untyped}
	}
	return c.numbers(c.member(tree, key), kind, types...)
}

func (c *checker) nodes(v *value, leafSize int) (n nodes, ok bool) {
	n = nodes{
		leafSize:    leafSize,
		left:        c.treeArray(v, "left_children"),
		right:       c.treeArray(v, "right_children"),
		parents:     c.treeArray(v, "parents"),
		features:    c.treeArray(v, "split_indices"),
		conditions:  c.treeArray(v, "split_conditions"),
		defaultWay:  c.treeArray(v, "default_left"),
		baseWeights: c.treeArray(v, "base_weights"),
	}
	perNode := []*value{n.left, n.right, n.parents, n.features, n.conditions, n.defaultWay}
	if v.get("split_type") != nil || v.get("categories_nodes") != nil {
		n.types = c.treeArray(v, "split_type")
		perNode = append(perNode, n.types)
	}
	ok = n.baseWeights != nil
	if leafSize == 1 {
		perNode = append(perNode, n.baseWeights)
	} else if v.get("leaf_weights") != nil {
		n.leafWeights = c.treeArray(v, "leaf_weights")
		ok = ok && n.leafWeights != nil
	}
	if leafSize == 1 || v.get("leaf_weights") != nil {
		perNode = append(perNode, c.treeArray(v, "loss_changes"), c.treeArray(v, "sum_hessian"))
	}
	n.count = commonLength(perNode)
	for _, array := range perNode {
		ok = c.hasLength(array, n.count, "that of the tree's other arrays") && ok
	}
	if ok && n.count == 0 {
		c.fault(v.path(), "a tree needs at least one node")
		return n, false
	}
	if ok && leafSize > 1 && n.leafWeights == nil {
		ok = c.hasLength(n.baseWeights, n.count*leafSize, "size_leaf_vector for each node")
	}
	return n, ok
}

// commonLength returns the length that most of the arrays have, so that the fault can
// name the array that differs.
func commonLength(arrays []*value) int {
	votes := map[int]int{}
	common := 0
	for _, array := range arrays {
		if array == nil {
			continue
		}
		votes[array.length]++
		if votes[array.length] > votes[common] {
			common = array.length
		}
	}
	return common
}

func (n nodes) deleted() int {
	deleted := 0
	for node := 1; node < n.count; node++ {
		if n.isDeleted(node) {
			deleted++
		}
	}
	return deleted
}

func (n nodes) isDeleted(node int) bool {
	feature := n.features.numbers[node]
	return feature == -1 || feature == layout.DeletedFeature && n.defaultWay.numbers[node] != 0
}

// walk checks the nodes that a row can reach. For an unreachable node it checks only
// the parent, which is the only link that XGBoost follows from such a node.
func (c *checker) walk(n nodes, t *tree) {
	if root := n.parents.numbers[0]; root != noNode && (root != math.MaxInt32 || n.leafSize > 1) {
		c.fault(n.parents.at(0), "the root has no parent: write -1")
	}
	reached := make([]bool, n.count)
	reached[0] = true
	for pending := []int{0}; len(pending) > 0; {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if n.left.numbers[node] == noNode {
			c.leaf(n, node)
			continue
		}
		c.split(n, node)
		c.recordUse(n, node)
		if feature := int(n.features.numbers[node]); feature > t.feature {
			t.feature = feature
			t.featureNode = node
		}
		before := len(pending)
		for _, side := range [...]*value{n.left, n.right} {
			if c.child(n, side, node, reached) {
				pending = append(pending, int(side.numbers[node]))
			}
		}
		if len(pending) == before+2 && !n.isCategorical(node) && n.right.numbers[node] != n.left.numbers[node]+1 {
			c.fault(n.right.at(node), "it must be the left child plus 1, which is where XGBoost goes whatever this says")
		}
	}
	var cutOff []int
	for node := 1; node < n.count; node++ {
		if !reached[node] && c.within(n.parents, node, n.count, "node") && !n.isDeleted(node) {
			cutOff = append(cutOff, node)
		}
	}
	c.prunedSplits(n, reached, cutOff)
}

func (c *checker) child(n nodes, side *value, node int, reached []bool) bool {
	if !c.within(side, node, n.count, "node") {
		return false
	}
	child := int(side.numbers[node])
	switch {
	case reached[child]:
		c.fault(side.at(node), "node %d is in the tree already, so this makes a cycle or a shared branch", child)
	case n.isDeleted(child):
		c.fault(side.at(node), "node %d is marked as pruned, by its split_indices", child)
	case n.parents.numbers[child] != float64(node):
		c.fault(side.at(node), "it is node %d, but parents[%[1]d] is %.0f", child, n.parents.numbers[child])
	default:
		reached[child] = true
		return true
	}
	return false
}

func (n nodes) isCategorical(node int) bool { return n.types != nil && n.types.numbers[node] == 1 }

func (c *checker) split(n nodes, node int) {
	if n.features.numbers[node] < 0 {
		c.fault(n.features.at(node), "a feature's number cannot be negative")
	}
	if way := n.defaultWay.numbers[node]; way != 0 && way != 1 {
		c.fault(n.defaultWay.at(node), "it must be 0 or 1")
	}
	if !n.isCategorical(node) {
		c.noNaN(n.conditions, node, "a threshold")
	}
}

func (c *checker) leaf(n nodes, node int) {
	switch {
	case n.leafWeights != nil: // right_children says which vector is the leaf's
		if c.within(n.right, node, n.leafWeights.length/n.leafSize, "vector of leaf_weights") {
			first := int(n.right.numbers[node]) * n.leafSize
			c.finite(n.leafWeights, first, first+n.leafSize, "a leaf's value")
		}
	case n.right.numbers[node] != noNode:
		c.fault(n.left.at(node), "-1 makes the node a leaf, but it has a right child")
	case n.leafSize > 1:
		c.finite(n.baseWeights, node*n.leafSize, (node+1)*n.leafSize, "a leaf's value")
	default:
		c.finite(n.conditions, node, node+1, "a leaf's value")
	}
}

// treeInModel checks tree i against the model's features, outputs and version.
func (c *checker) treeInModel(trees *value, i int) {
	t := c.trees[trees][i]
	if c.features > 0 && t.feature >= c.features {
		c.fault(trees.at(i)+".split_indices["+strconv.Itoa(t.featureNode)+"]",
			"there is no feature %d: they are numbered from 0, and there are %d", t.feature, c.features)
	}
	switch {
	case t.leafSize > 1 && c.outputs > 0 && t.leafSize != c.outputs:
		c.fault(trees.at(i)+".tree_param.size_leaf_vector", "it is %d, but the model's outputs number %d", t.leafSize, c.outputs)
	case t.leafSize > 1 && !t.leafWeights && c.version >= leafWeights:
		c.fault(trees.at(i)+".leaf_weights", "it is missing, and XGBoost needs it from 3.2")
	case t.leafSize > 1 && t.leafWeights && c.version != 0 && c.version < leafWeights:
		c.fault(trees.at(i)+".leaf_weights", "XGBoost reads it only from 3.2, and .version is older")
	}
}
