package page

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"bgvfs/internal/graal/ir"
)

// document is the page's data, which assets/types.js describes to the script.
// Most of a graph is like the one before it, so phases name rows of shared tables.
type document struct {
	Title      string          `json:"title"`
	LeftOut    string          `json:"leftOut,omitzero"`
	Gaps       []int           `json:"gaps,omitzero"` // how many graphs are left out before each phase, and after the last
	Phases     []phase         `json:"phases"`
	Nodes      table[node]     `json:"nodes"`
	Properties table[property] `json:"properties"`
	Frames     table[frame]    `json:"frames"`
	Blocks     table[block]    `json:"blocks"`
	Lines      table[line]     `json:"lines"`
	Facts      table[fact]     `json:"facts"`
	// HasPanes says that some phase has source lines or is compiled, which assets/panes shows.
	HasPanes    bool              `json:"hasPanes,omitzero"`
	Files       []sourceFile      `json:"files"`
	SourceLines table[sourceLine] `json:"sourceLines"`
}

type phase struct {
	Index  int    `json:"index"`
	Title  string `json:"title"`
	Group  string `json:"group"`
	IsTree bool   `json:"isTree"`
	// Series is equal for the phases in which an id means one node.
	Series int        `json:"series"`
	Faults []ir.Fault `json:"faults"`
	Nodes  []int      `json:"nodes"`
	Blocks []int      `json:"blocks"`
	Facts  []int      `json:"facts"`
	Delta  *delta     `json:"delta,omitzero"` // nil for the first of a series

	SourceLines []int     `json:"sourceLines,omitzero"`
	Compiled    *compiled `json:"compiled,omitzero"`
	Profile     *measured `json:"profile,omitzero"`
}

type node struct {
	ID         int32  `json:"id"`
	Class      string `json:"class"`
	Label      string `json:"label"`
	Source     string `json:"source"`
	Properties []int  `json:"properties"`
	Inputs     []edge `json:"inputs"`
	Successors []edge `json:"successors"`
	Frame      int    `json:"frame"`
}

type edge struct {
	Slot string `json:"slot"`
	To   int32  `json:"to"`
}

type property struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// none is the row number that refers to no row.
const none = -1

type frame struct {
	Text   string   `json:"text"`
	Guests []string `json:"guests"`
	Caller int      `json:"caller"`
}

type block struct {
	Name    string `json:"name"` // empty if the graph has no control flow
	Heading string `json:"heading"`
	Indent  int    `json:"indent"`
	// Loop is the header of the innermost loop. A header names the loop around its own as Outer.
	Loop      string   `json:"loop"`
	Outer     string   `json:"outer"`
	Frequency *float64 `json:"frequency,omitzero"`
	Guess     bool     `json:"guess,omitzero"`     // whether Frequency is a guess
	Likeliest bool     `json:"likeliest,omitzero"` // whether the block is on the way that likeliest.go finds
	Samples   int      `json:"samples,omitzero"`
	Exits     []exit   `json:"exits"`
	Lines     []int    `json:"lines"`
}

type exit struct {
	To          string   `json:"to"`
	Probability *float64 `json:"probability,omitzero"`
	Likeliest   bool     `json:"likeliest,omitzero"`
}

type line struct {
	Node    int32    `json:"node"`
	Depth   int      `json:"depth"`
	Code    string   `json:"code"`
	More    []string `json:"more"`
	Comment string   `json:"comment"`
	Source  string   `json:"source"`
	Samples int      `json:"samples,omitzero"`
}

type fact struct {
	Kind      string     `json:"kind"`
	Node      int32      `json:"node"`
	What      string     `json:"what"`
	Source    string     `json:"source"`
	Frequency string     `json:"frequency"`
	Guess     bool       `json:"guess,omitzero"` // whether Frequency is a guess
	Details   []property `json:"details"`
	Samples   int        `json:"samples,omitzero"`
	Within    float64    `json:"within,omitzero"` // the percentage of JFR's samples in all that a call called
}

type delta struct {
	Before       int               `json:"before"` // a position in Phases
	Added        []int32           `json:"added"`
	Removed      []int32           `json:"removed"`
	Changed      []change          `json:"changed"`
	Replacements []replacement     `json:"replacements"`
	Ends         []endedAllocation `json:"ends"`
}

type change struct {
	Node int32  `json:"node"`
	Key  string `json:"key"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

type replacement struct {
	Old int32 `json:"old"`
	New int32 `json:"new"`
}

// endedAllocation is an allocation that a phase eliminated, merged into another, or made untraceable.
type endedAllocation struct {
	Node    int32  `json:"node"`
	Outcome string `json:"outcome"`
	Type    string `json:"type"`
}

// anyText lets the encoder accept text that is not UTF-8, which a dump may have.
var anyText = jsontext.AllowInvalidUTF8(true)

// table is a JSON array in which no row repeats. It keeps the first error, as a bufio.Writer does.
type table[Row any] struct {
	rows    []byte
	numbers map[xxh3.Uint128]int
	err     error
}

// add returns the number of a row, and appends the row if the table lacks it.
func (t *table[Row]) add(row Row) int {
	encoded, err := json.Marshal(&row, anyText)
	if err != nil {
		t.err = err
		return none
	}
	key := xxh3.Hash128(encoded)
	if number, known := t.numbers[key]; known {
		return number
	}
	if t.numbers == nil {
		t.numbers = map[xxh3.Uint128]int{}
	} else {
		t.rows = append(t.rows, ',')
	}
	t.rows = append(t.rows, encoded...)
	t.numbers[key] = len(t.numbers)
	return t.numbers[key]
}

// MarshalJSON implements json.Marshaler.
func (t *table[Row]) MarshalJSON() ([]byte, error) {
	array := append([]byte{'['}, t.rows...)
	return append(array, ']'), t.err
}
