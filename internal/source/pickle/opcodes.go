package pickle

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// This file gives each opcode of protocols 0 to 5 an argument and an effect on the stack.
// The names are those of Python's pickletools.

const (
	opProto = 0x80
	opStop  = '.'
)

// An argument says what follows an opcode.
type argument int

const (
	noArgument   argument = iota
	integer               // of size bytes
	signed                // an integer of four bytes
	binaryFloat           // a big-endian double
	decimalFloat          // a line that holds a float
	decimal               // a line that holds an integer
	line                  // of text
	twoLines              // a module and a name
	counted               // bytes, after a length of size bytes
	countedText           // the same in UTF-8
	escapedText           // a line in Python's raw-unicode-escape
)

// An effect says what an opcode does, once its operands have been taken off the stack.
type effect int

const (
	nothing effect = iota
	pushArgument
	pushOpaque
	pushLong // the argument has the bytes of an integer
	pushNone
	pushTrue
	pushFalse
	pushMark
	discard
	duplicate
	makeTuple
	makeList
	makeDict
	makeClass
	call      // the first operand is a class or a function
	callNamed // the argument names the class
	addItems  // to the list or set below the operands
	addPairs  // to the dictionary below the operands
	setState  // of the object below the operand
	put       // at the memo's index that the argument gives
	memoize   // at the memo's next index
	get
)

// toMark stands for all the operands above the last mark.
const toMark = -1

type operation struct {
	name     string
	argument argument
	size     int
	operands int
	effect   effect
}

var operations = [256]operation{
	opProto: {"PROTO", integer, 1, 0, nothing},
	0x95:    {"FRAME", integer, 8, 0, nothing},
	'I':     {"INT", decimal, 0, 0, pushArgument},
	'L':     {"LONG", decimal, 0, 0, pushArgument},
	'J':     {"BININT", signed, 4, 0, pushArgument},
	'K':     {"BININT1", integer, 1, 0, pushArgument},
	'M':     {"BININT2", integer, 2, 0, pushArgument},
	0x8a:    {"LONG1", counted, 1, 0, pushLong},
	0x8b:    {"LONG4", counted, 4, 0, pushOpaque},
	'F':     {"FLOAT", decimalFloat, 0, 0, pushArgument},
	'G':     {"BINFLOAT", binaryFloat, 8, 0, pushArgument},
	'N':     {"NONE", noArgument, 0, 0, pushNone},
	0x88:    {"NEWTRUE", noArgument, 0, 0, pushTrue},
	0x89:    {"NEWFALSE", noArgument, 0, 0, pushFalse},
	'S':     {"STRING", line, 0, 0, pushOpaque},
	'T':     {"BINSTRING", counted, 4, 0, pushArgument},
	'U':     {"SHORT_BINSTRING", counted, 1, 0, pushArgument},
	'B':     {"BINBYTES", counted, 4, 0, pushArgument},
	'C':     {"SHORT_BINBYTES", counted, 1, 0, pushArgument},
	0x8e:    {"BINBYTES8", counted, 8, 0, pushArgument},
	0x96:    {"BYTEARRAY8", counted, 8, 0, pushArgument},
	0x97:    {"NEXT_BUFFER", noArgument, 0, 0, pushOpaque},
	0x98:    {"READONLY_BUFFER", noArgument, 0, 0, nothing},
	'V':     {"UNICODE", escapedText, 0, 0, pushArgument},
	0x8c:    {"SHORT_BINUNICODE", countedText, 1, 0, pushArgument},
	'X':     {"BINUNICODE", countedText, 4, 0, pushArgument},
	0x8d:    {"BINUNICODE8", countedText, 8, 0, pushArgument},
	']':     {"EMPTY_LIST", noArgument, 0, 0, makeList},
	'l':     {"LIST", noArgument, 0, toMark, makeList},
	'a':     {"APPEND", noArgument, 0, 1, addItems},
	'e':     {"APPENDS", noArgument, 0, toMark, addItems},
	')':     {"EMPTY_TUPLE", noArgument, 0, 0, makeTuple},
	't':     {"TUPLE", noArgument, 0, toMark, makeTuple},
	0x85:    {"TUPLE1", noArgument, 0, 1, makeTuple},
	0x86:    {"TUPLE2", noArgument, 0, 2, makeTuple},
	0x87:    {"TUPLE3", noArgument, 0, 3, makeTuple},
	'}':     {"EMPTY_DICT", noArgument, 0, 0, makeDict},
	'd':     {"DICT", noArgument, 0, toMark, makeDict},
	's':     {"SETITEM", noArgument, 0, 2, addPairs},
	'u':     {"SETITEMS", noArgument, 0, toMark, addPairs},
	0x8f:    {"EMPTY_SET", noArgument, 0, 0, makeList},
	0x90:    {"ADDITEMS", noArgument, 0, toMark, addItems},
	0x91:    {"FROZENSET", noArgument, 0, toMark, makeList},
	'0':     {"POP", noArgument, 0, 0, discard},
	'1':     {"POP_MARK", noArgument, 0, toMark, nothing},
	'2':     {"DUP", noArgument, 0, 0, duplicate},
	'(':     {"MARK", noArgument, 0, 0, pushMark},
	'g':     {"GET", decimal, 0, 0, get},
	'h':     {"BINGET", integer, 1, 0, get},
	'j':     {"LONG_BINGET", integer, 4, 0, get},
	'p':     {"PUT", decimal, 0, 0, put},
	'q':     {"BINPUT", integer, 1, 0, put},
	'r':     {"LONG_BINPUT", integer, 4, 0, put},
	0x94:    {"MEMOIZE", noArgument, 0, 0, memoize},
	0x82:    {"EXT1", integer, 1, 0, pushOpaque},
	0x83:    {"EXT2", integer, 2, 0, pushOpaque},
	0x84:    {"EXT4", integer, 4, 0, pushOpaque},
	'c':     {"GLOBAL", twoLines, 0, 0, pushArgument},
	0x93:    {"STACK_GLOBAL", noArgument, 0, 2, makeClass},
	'R':     {"REDUCE", noArgument, 0, 2, call},
	0x81:    {"NEWOBJ", noArgument, 0, 2, call},
	0x92:    {"NEWOBJ_EX", noArgument, 0, 3, call},
	'o':     {"OBJ", noArgument, 0, toMark, call},
	'i':     {"INST", twoLines, 0, toMark, callNamed},
	'b':     {"BUILD", noArgument, 0, 1, setState},
	'P':     {"PERSID", line, 0, 0, pushOpaque},
	'Q':     {"BINPERSID", noArgument, 0, 1, pushOpaque},
}

// maxBatch is above the number of operands that Python gives a list or a dictionary at once. Only a tuple
// takes more, and none of its later numbers is needed.
const maxBatch = 4096

var errEmptyStack = errors.New("an opcode lacks its operands")

// step reads an opcode's argument, and applies its effect.
func (m *machine) step(opcode byte) error {
	op := &operations[opcode]
	if op.name == "" {
		return errors.New("unknown opcode " + strconv.Quote(string([]byte{opcode})))
	}
	argument, err := m.readArgument(op)
	if err != nil {
		return err
	}
	operands, ok := m.take(op.operands)
	if !ok {
		return fmt.Errorf("%w: %s", errEmptyStack, op.name)
	}
	if made := m.produce(op.effect, argument, operands); made != nil {
		m.stack = append(m.stack, made)
		if op.effect != call && op.effect != callNamed {
			return nil
		}
		m.inEstimator = m.inEstimator || slices.Contains(estimators, made.text)
		return m.noteHeld(made.text, made.boosters)
	}
	return m.change(op, argument, operands)
}

// take removes operands from the stack. They are valid until the next push.
func (m *machine) take(count int) (operands []*value, ok bool) {
	from := len(m.stack) - count
	if count == toMark {
		if len(m.marks) == 0 {
			return nil, false
		}
		from = m.marks[len(m.marks)-1]
		m.marks = m.marks[:len(m.marks)-1]
	}
	if from < 0 || from > len(m.stack) {
		return nil, false
	}
	operands = m.stack[from:]
	m.stack = m.stack[:from]
	return operands, true
}

// produce returns the value that an effect pushes, or nil if the effect is of another kind.
func (m *machine) produce(e effect, argument *value, operands []*value) *value {
	switch e {
	case pushArgument:
		isFarIntoTuple := len(m.marks) > 0 && len(m.stack)-m.marks[len(m.marks)-1] > maxBatch
		if isFarIntoTuple && (argument.kind == number || argument.kind == float) {
			return opaque
		}
		return argument
	case pushOpaque:
		return opaque
	case pushNone:
		return none
	case pushTrue:
		return pythonTrue
	case pushFalse:
		return pythonFalse
	case pushLong:
		if argument.kind != text {
			return opaque
		}
		return integerOf(argument.text, true)
	case get:
		return m.memo.get(argument.number)
	case makeTuple:
		return tupleOf(operands)
	case makeList:
		return (&value{kind: list}).addItems(operands)
	case makeDict:
		// The state of an object is made right after the object.
		isState := len(m.stack) > 0 && m.stack[len(m.stack)-1].kind == object && hasKnownAttributes(m.stack[len(m.stack)-1].text)
		return (&value{kind: dictionary, keepsAttributes: isState}).addPairs(operands)
	case makeClass:
		return classNamed(operands[0].text, operands[1].text)
	case callNamed:
		return resultOf(argument, operands)
	case call:
		if len(operands) == 0 {
			return opaque
		}
		return resultOf(operands[0], operands[1:])
	default:
		return nil
	}
}

// change applies an effect that makes no new value.
func (m *machine) change(op *operation, argument *value, operands []*value) error {
	switch {
	case op.effect == nothing:
		return nil
	case op.effect == pushMark:
		m.marks = append(m.marks, len(m.stack))
		return nil
	case op.effect == discard && len(m.marks) > 0 && m.marks[len(m.marks)-1] == len(m.stack):
		m.marks = m.marks[:len(m.marks)-1]
		return nil
	case len(m.stack) == 0:
		return fmt.Errorf("%w: %s", errEmptyStack, op.name)
	}
	top := m.stack[len(m.stack)-1]
	switch op.effect {
	case discard:
		m.stack = m.stack[:len(m.stack)-1]
	case duplicate:
		m.stack = append(m.stack, top)
	case put:
		m.memo.put(argument.number, top, m.inEstimator)
	case memoize:
		m.memo.put(m.memo.puts, top, m.inEstimator)
	case addItems:
		top.addItems(operands)
	case addPairs:
		top.addPairs(operands)
	default:
		return m.setState(top, operands[0])
	}
	if top.kind == object && len(operands) > 0 { // Its class extends list or dict.
		return m.noteHeld(top.text, boostersOf(operands))
	}
	return nil
}
