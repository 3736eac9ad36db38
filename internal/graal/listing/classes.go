package listing

import (
	"strings"

	"bgvfs/internal/graal/ir"
	"bgvfs/internal/lists"
)

// form is a way to write a node. The comments show an example of each.
type form int

const (
	byLabel         form = iota // Label(port: v1)
	soleOperand                 // Return v1
	prefix                      // -v1
	conditional                 // v1 ? v2 : v3
	exactArithmetic             // exact v1 + v2
	truthValue                  // true
	comparison                  // v1 < v2, whose opposite is v1 >= v2
	floatComparison             // v1 < v2, whose opposite is !(v1 < v2) because of NaN
	nullTest                    // v1 == null
	bitTest                     // (v1 & v2) == 0
	negation                    // !v1
	disjunction                 // v1 || !v2
	overflowTest                // v1 + v2 overflows
	fieldAccess                 // LoadField v1.name
	elementAccess               // LoadIndexed v1[v2]
	rawAccess                   // RawLoad [v1 + v2]
	loweredAccess               // Write name [v1 + 12] <- v2
	floatingRead                // Read name [v1 + 12], with a remark on the write that it sees
	offsetAddress               // [v1 + v2]
	machineAddress              // [v1 + v2*4 + 16]
	frameRead                   // VirtualFrameGet v1[3]
	frameWrite                  // VirtualFrameSet v1[3] <- v2
)

// notation is a form with the word that it needs: an operator, or the port of a sole operand.
type notation struct {
	form form
	word string
}

// notations is the only place in this package that names Graal's classes. A class that
// is not here is written by what package ir says of it, or else by its label.
var notations = byClass(map[notation]string{
	{soleOperand, "value"}: `Box AllocatingBox PureBox Unbox SignExtend ZeroExtend Narrow FloatConvert Reinterpret Abs Sqrt
			LoadHub LoadHubOrNull Blackhole FinalFieldBarrier IntegerSwitch TypeSwitch`,
	{soleOperand, "object"}:     "GetClass MonitorEnter MonitorExit NullCheck",
	{soleOperand, "result"}:     "Return",
	{soleOperand, "exception"}:  "Unwind",
	{soleOperand, "array"}:      "ArrayLength",
	{soleOperand, "clazz"}:      "ClassGetHub",
	{soleOperand, "allocation"}: "PublishWrites",
	{soleOperand, "condition"}:  "If",
	{prefix, "-"}:               "Negate",
	{prefix, "~"}:               "Not",
	{form: conditional}:         "Conditional",
	{exactArithmetic, "+"}:      "IntegerAddExact IntegerAddExactSplit",
	{exactArithmetic, "-"}:      "IntegerSubExact IntegerSubExactSplit",
	{exactArithmetic, "*"}:      "IntegerMulExact IntegerMulExactSplit",
	{form: truthValue}:          "LogicConstant",
	{comparison, "=="}:          "IntegerEquals ObjectEquals PointerEquals",
	{comparison, "<"}:           "IntegerLessThan",
	{comparison, "|<|"}:         "IntegerBelow",
	{floatComparison, "=="}:     "FloatEquals",
	{floatComparison, "<"}:      "FloatLessThan",
	{form: nullTest}:            "IsNull",
	{form: bitTest}:             "IntegerTest",
	{form: negation}:            "LogicNegation",
	{form: disjunction}:         "ShortCircuitOr",
	{overflowTest, "+"}:         "IntegerAddExactOverflow",
	{overflowTest, "-"}:         "IntegerSubExactOverflow",
	{overflowTest, "*"}:         "IntegerMulExactOverflow",
	{form: fieldAccess}:         "LoadField StoreField",
	{form: elementAccess}:       "LoadIndexed StoreIndexed",
	{form: rawAccess}:           "RawLoad RawStore GuardedUnsafeLoad",
	{form: loweredAccess}:       "Read JavaRead VolatileRead CInterfaceRead Write JavaWrite VolatileWrite CInterfaceWrite",
	{form: floatingRead}:        "FloatingRead",
	{form: offsetAddress}:       "OffsetAddress",
	{form: machineAddress}:      "AMD64Address AArch64Address",
	{form: frameRead}:           "VirtualFrameGet VirtualFrameIs",
	{form: frameWrite}:          "VirtualFrameSet",
})

func byClass(table map[notation]string) map[string]notation {
	all := map[string]notation{}
	for how, classes := range table {
		for class := range strings.FieldsSeq(classes) {
			all[class] = how
		}
	}
	return all
}

func notationOf(n *ir.Node) notation {
	if n == nil {
		return notation{}
	}
	return notations[n.ShortClass()]
}

// This part writes the properties that say what a node computes, such as the mode of a rounding.
// Graal has hundreds of classes and each release adds more, so a property is written unless it is
// known to say nothing new. A new class may then read clumsily, but never like another operation.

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

func setOf(texts ...string) map[string]bool {
	return lists.Set(strings.Fields(strings.Join(texts, " ")))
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
