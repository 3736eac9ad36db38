package listing

import (
	"strings"

	"bgvfs/internal/graal/ir"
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
