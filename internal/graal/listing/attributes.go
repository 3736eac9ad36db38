// This file writes the properties that say what a node computes, such as the mode of a rounding.
// Graal has hundreds of classes and each release adds more, so a property is written unless it is
// known to say nothing new. A new class may then read clumsily, but never like another operation.

package listing

import (
	"strings"

	"bgvfs/internal/graal/ir"
)

// silentKeys are the properties that are never written as attributes.
var silentKeys = setOf(
	// The line says these in another way: by its type, operands, exits or source.
	`stamp uncheckedStamp piStamp returnStamp originalReturnStamp inputBits resultBits boxingKind accessedLocation nodeSourcePosition
	category keys keySuccessors keyProbabilities hubs areKeysContiguous profileData trueSuccessorProbability`,
	// These say where a node came from, or how it deoptimizes.
	`bci callerMethod originalTargetMethod uniqueId deoptReasonAndAction deoptSpeculation deoptimzationSourcePositions
	action debugId speculation canDeopt nullCheck usedAsNullCheck`,
	// These guide later phases, and do not change the result.
	`killedLocationIdentity killedLocationIdentities locationIdentities barrierType inputAlwaysPositive hasIdentity biasable
	delayUntil directUse incoming intrinsifyAccessors intrinsifyAccessorsSpeculation frameSlotKinds frameSlots
	divisionOverflowIsJVMSCompliant runtimeCheckedCPUFeatures heapWordSize wordJavaKind`,
	// These are objects of the compiler itself, which the dump gives only by class and address.
	`getOp getReverseOp foreignCalls wordTypes registerSupplier`,
)

func setOf(lists ...string) map[string]bool {
	set := map[string]bool{}
	for _, list := range lists {
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
	}
	return set
}

// attributes returns "key=value" for each telling property of n, or only the key if the value is
// true. A property that is false, empty or part of the label is left out.
func attributes(n *ir.Node) (all []string) {
	for _, prop := range n.Props {
		key := prop.Key
		// A key such as "value[12]" only describes an input.
		if silentKeys[key] || ir.IsBookkeeping(key) || strings.HasSuffix(key, "]") || isInLabel(n, key) {
			continue
		}
		switch value := n.Attribute(key); {
		case value == "" || value == "false" || value == "DEFAULT" || value == "PLAIN" || value == "ANY_LOCATION":
		case key == "locationIdentity" && value == n.Attribute("location"):
		// A fence may be given in three ways, of which the most readable is written.
		case key == "barriers" && n.Text("barriersString", "fence") != "", key == "barriersString" && n.Text("fence") != "":
		case value == "true":
			all = append(all, literal(key, maxName))
		default:
			all = append(all, literal(key, maxName)+"="+literal(value, maxName))
		}
	}
	return all
}

// isInLabel reports whether the template of n's label names a property, as "{p#key}" or "{p#key/s}".
func isInLabel(n *ir.Node, key string) bool {
	_, rest, found := strings.Cut(n.Class.Template, "{p#"+key)
	return found && (strings.HasPrefix(rest, "}") || strings.HasPrefix(rest, "/"))
}

// narrowKind returns the Java type of an element or a boxed value if a stamp would call it i32
// although it is no int, and otherwise "".
func narrowKind(n *ir.Node) string {
	switch kind := n.Text("elementKind", "boxingKind"); kind {
	case "Boolean", "Byte", "Char", "Short":
		return strings.ToLower(kind)
	}
	return ""
}
