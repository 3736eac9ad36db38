// This file lists the statements that the generator chooses from, each with what it is known to
// do. In all their texts, # stands for a number that is unique in the program and @ for the
// program's class. Each statement has fields of its own, so that the compiler cannot let the check
// or the access of one line stand in for that of another. A branch around an escape tests a
// counter that changes each time. If it tested a constant of a loop, Graal would copy the loop for
// each outcome, and could rightly eliminate the allocation in one of the copies. No branch goes both
// ways equally often, because chance would then decide on the order of its cases.

package oracle

// sort is a sort of effect that a node can have.
type sort string

const (
	load    sort = "load"
	store   sort = "store"
	call    sort = "call"
	branch  sort = "branch"
	barrier sort = "barrier"
	exit    sort = "return"
)

// access is a load, store or call. Its target is Graal's name for the location or the method.
type access struct {
	sort   sort
	target string
	line   int
}

// check is a test that compiled code makes, and that the driver can make fail.
type check struct {
	field, good, bad string   // the check fails while the field has the bad value
	reasons          []string // that Graal may give; a profile can put a stricter test first
	inJDK            bool     // the test is in a method of the JDK that the line calls
	line             int
}

// escape is the store, call or return through which an object leaves the compiled code.
type escape struct {
	sort sort
	line int // in a statement, it is counted from the statement's own line
}

// statement is one line of Java. It may use the ints r and x, and may change r.
type statement struct {
	java     string
	accesses []access
	check    *check
	escapes  *escape // of the objects that the line allocates, if they reach the heap
	cause    string  // why they are allocated where they do not escape
}

// effect is a few statements that belong together, and the static fields that they use.
type effect struct {
	fields     []string
	statements []statement
}

func oneLine(s statement, fields ...string) effect {
	return effect{fields, []statement{s}}
}

func loads(target string) access  { return access{sort: load, target: target} }
func stores(target string) access { return access{sort: store, target: target} }
func calls(target string) access  { return access{sort: call, target: target} }

func failsWith(field, good, bad string, reasons ...string) *check {
	return &check{field: field, good: good, bad: bad, reasons: reasons}
}

var checkEffects = []effect{
	oneLine(statement{
		java:     "r += array#[index#];",
		accesses: []access{loads("@.array#"), loads("@.index#"), loads("Array: int")},
		check:    failsWith("index#", "2", "99", "BoundsCheckException"),
	}, "int[] array# = new int[8]", "int index# = 2"),
	oneLine(statement{
		java:     "array#[index#] = r;",
		accesses: []access{loads("@.array#"), loads("@.index#"), stores("Array: long")},
		check:    failsWith("index#", "2", "-1", "BoundsCheckException"),
	}, "long[] array# = new long[8]", "int index# = 2"),
	oneLine(statement{
		java:     "r += ((Cell) object#).value;",
		accesses: []access{loads("@.object#"), loads("Cell.value")},
		check:    failsWith("object#", "new Cell(1)", `"text"`, "ClassCastException", "TypeCheckedInliningViolated"),
	}, "Object object# = new Cell(1)"),
	oneLine(statement{
		java:     "r += cell#.value;",
		accesses: []access{loads("@.cell#"), loads("Cell.value")},
		check:    failsWith("cell#", "new Cell(1)", "null", "NullCheckException"),
	}, "Cell cell# = new Cell(1)"),
	oneLine(statement{
		java:     "cell#.value = r;",
		accesses: []access{loads("@.cell#"), stores("Cell.value")},
		check:    failsWith("cell#", "new Cell(1)", "null", "NullCheckException"),
	}, "Cell cell# = new Cell(1)"),
	oneLine(statement{
		java:     "r += shape#.area();",
		accesses: []access{loads("@.shape#")},
		check:    failsWith("shape#", "new Square()", "new Circle()", "TypeCheckedInliningViolated", "OptimizedTypeCheckViolated"),
	}, "Shape shape# = new Square()"),
	oneLine(statement{
		java:     "r += x / divisor#;",
		accesses: []access{loads("@.divisor#")},
		check:    failsWith("divisor#", "3", "0", "ArithmeticException"),
	}, "int divisor# = 3"),
	oneLine(statement{
		java:     "r += Math.floorMod(x, divisor#);",
		accesses: []access{loads("@.divisor#")},
		check: &check{
			field: "divisor#", good: "1", bad: "0", inJDK: true,
			// Once floorMod has thrown for any program, its compiled code throws, and the caller traps.
			reasons: []string{"ArithmeticException", "NotCompiledExceptionHandler"},
		},
	}, "int divisor# = 1"),
	oneLine(statement{
		java:     "if (rare#) r ^= 77;",
		accesses: []access{loads("@.rare#")},
		check:    failsWith("rare#", "false", "true", "UnreachedCode"),
	}, "boolean rare#"),
	// The target of the branch is on another line than its test.
	{[]string{"boolean rare#", "int out#"}, []statement{
		{java: "if (rare#) {", accesses: []access{loads("@.rare#")}, check: failsWith("rare#", "false", "true", "UnreachedCode")},
		{java: "  out# = r;"},
		{java: "}"},
	}},
	// The search always succeeds. Once the loop is unrolled, its last test branches to the next line
	// only to deoptimize, together with the test before the loop.
	{[]string{"int level#", "int out#"}, []statement{
		{java: "int wanted# = level# + x % 3; if (wanted# < -9) out# = 0;"},
		{java: "search#: { for (int k = 0; k < 3; k++) { if (wanted# <= k) break search#;", check: failsWith("level#", "0", "5", "UnreachedCode")},
		{java: "  r += k;"},
		{java: "} out# = r; }"},
	}},
	// The call checks the receiver, and the inlined method is the first to use it.
	oneLine(statement{
		java:     "r += cell#.get();",
		accesses: []access{loads("@.cell#")},
		check:    failsWith("cell#", "new Cell(1)", "null", "NullCheckException"),
	}, "Cell cell# = new Cell(1)"),
	// A switch on the receiver's type chooses between two inlined methods. The driver fails a check with x = 1.
	oneLine(statement{
		java:  "r += (x % 4 == 0 ? seldom# : often#).area();",
		check: failsWith("often#", "new Circle()", "new Triangle()", "TypeCheckedInliningViolated", "OptimizedTypeCheckViolated"),
	}, "Shape seldom# = new Square()", "Shape often# = new Circle()"),
}

var memoryEffects = []effect{
	oneLine(statement{java: "out# = r;", accesses: []access{stores("@.out#")}}, "int out#"),
	oneLine(statement{java: "r += in#;", accesses: []access{loads("@.in#")}}, "int in# = 3"),
	oneLine(statement{java: "if (turn#++ % 4 == 0) out# = r;", accesses: []access{stores("@.out#")}}, "int out#", "int turn#"),
	oneLine(statement{
		java:     "to# = from#;",
		accesses: []access{loads("@.from#"), stores("@.to#")},
	}, `Object from# = "text"`, "Object to#"),
	oneLine(statement{
		java:     "array#[x & 3] = from#;",
		accesses: []access{loads("@.array#"), loads("@.from#"), stores("Array: Object")},
	}, "Object[] array# = new Object[4]", `Object from# = "text"`),
}

// localEffects allocate objects that escape analysis can remove.
var localEffects = []effect{
	oneLine(statement{java: "r += new Cell(x).value;"}),
	oneLine(statement{java: "r += new int[] {r, x}[1];"}),
	oneLine(statement{java: "Integer box# = x + 1000 + #; r += box#;"}),
}

// stayingEffects allocate objects that do not escape, and that escape analysis cannot remove.
var stayingEffects = []effect{
	oneLine(statement{
		java:  "Cell cell# = turn#++ % 4 == 0 ? new Cell(r) : shared#; r += cell#.value;",
		cause: "phi",
	}, "int turn#", "Cell shared# = new Cell(1)"),
	oneLine(statement{java: "int[] array# = turn#++ % 4 == 0 ? new int[2] : new int[3]; r += array#[1];", cause: "phi"}, "int turn#"),
	oneLine(statement{java: "int[] array# = new int[x + 1]; r += array#[x];", cause: "variable length"}),
	oneLine(statement{java: "int[] array# = new int[129]; r += array#[x];", cause: "too long"}),
	// The copy must check its elements, and so keeps a call of System.arraycopy for the case that one is wrong.
	oneLine(statement{
		java:  "Cell[] copy# = new Cell[x + 1]; System.arraycopy(from#, 0, copy#, 0, 1); r += copy#[0].value;",
		cause: "variable length",
	}, "Object[] from# = {new Cell(1)}"),
}

var escapeEffects = []effect{
	oneLine(statement{java: "kept# = new Cell(r);", accesses: []access{stores("@.kept#")}, escapes: &escape{store, 0}}, "Object kept#"),
	oneLine(statement{java: "kept# = new int[x + 1];", accesses: []access{stores("@.kept#")}, escapes: &escape{store, 0}}, "Object kept#"),
	oneLine(statement{java: "kept# = x + 1000 + #;", accesses: []access{stores("@.kept#")}, escapes: &escape{store, 0}}, "Object kept#"),
	// On the other branch, Graal may allocate the object only to merge it with the one that escaped.
	{[]string{"Object kept#", "int turn#"}, []statement{
		{java: "Cell cell# = new Cell(r);", escapes: &escape{store, 1}, cause: "phi"},
		{java: "if (turn#++ % 4 == 0) kept# = cell#;", accesses: []access{stores("@.kept#")}},
	}},
	// The array is stored into an object that has escaped before the array exists.
	{[]string{"Object kept#"}, []statement{
		{java: "Cell cell# = new Cell(r);", escapes: &escape{store, 1}},
		{java: "kept# = cell#;", accesses: []access{stores("@.kept#")}},
		{java: "cell#.next = new int[x + 1];", accesses: []access{stores("Cell.next")}, escapes: &escape{store, 0}},
	}},
	// The array is stored into an object that escapes later.
	{[]string{"Object kept#"}, []statement{
		{java: "Cell cell# = new Cell(r);", escapes: &escape{store, 2}},
		{java: "cell#.next = new int[x + 1];", escapes: &escape{store, 1}},
		{java: "kept# = cell#;", accesses: []access{stores("@.kept#")}},
	}},
	// Two objects meet in a phi, and leave through one store.
	{[]string{"Object kept#", "int turn#"}, []statement{
		{java: "Object either# = turn#++ % 4 == 0"},
		{java: "    ? new Cell(r)", escapes: &escape{store, 2}},
		{java: "    : new int[2];", escapes: &escape{store, 1}},
		{java: "kept# = either#;", accesses: []access{stores("@.kept#")}},
	}},
}

var callEffects = []effect{
	oneLine(statement{java: "r += Callee.number(x);", accesses: []access{calls("Callee.number")}}),
	oneLine(statement{java: "Callee.take(new Cell(r));", accesses: []access{calls("Callee.take")}, escapes: &escape{call, 0}}),
	{nil, []statement{
		{java: "Cell cell# = new Cell(r);", escapes: &escape{call, 1}},
		{java: "Callee.take(cell#);", accesses: []access{calls("Callee.take")}},
		{java: "cell#.next = new int[x + 1];", accesses: []access{stores("Cell.next")}, escapes: &escape{store, 0}},
	}},
}
