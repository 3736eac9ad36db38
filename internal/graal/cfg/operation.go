package cfg

import (
	"regexp"
	"strconv"
	"strings"
)

// Operation is an instruction of the LIR, in Graal's own spelling.
type Operation struct {
	// ID is -1 before registers are allocated, and for a move that the allocator added.
	ID int
	// Name is such as "CMPBRANCH".
	Name string
	// Result is what the operation defines, or "". Operands is all that follows the name.
	Result, Operands string
	// Offset is where the operation's code starts. It is -1 in a [Pass].
	Offset int
	// Stack is the place of the operation's state, innermost first. Only a [Pass] tells it.
	Stack []Frame
}

// Frame is a place in a method.
type Frame struct {
	// Method is such as "java.util.HashMap.putVal".
	Method string
	// File is "" and Line is 0 if the class does not tell them.
	File      string
	Line, BCI int
}

var (
	resultAndName = regexp.MustCompile(`^(?:(-|\[.*?\]|\(.*?\)|[^ (]+|[a-z]\S*) = )?(\S+) ?`)
	framePattern  = regexp.MustCompile(`(?m)(?:^|\]at |\|@|^ *at )([^\s()|@\[\]]+)\(([^():\n]*)(?::(\d+))?\) \[bci: (-?\d+)`)
)

func parseOperation(id, text string) Operation {
	o := Operation{ID: -1, Offset: -1}
	if number, err := strconv.Atoi(strings.TrimSpace(id)); err == nil {
		o.ID = number
	}
	if match := resultAndName.FindStringSubmatch(text); match != nil {
		o.Result = match[1]
		o.Name = match[2]
		o.Operands = strings.TrimSpace(text[len(match[0]):])
	}
	return o
}

const frameMark = ") [bci: "

// parseStack returns the frames that the text of a state names.
func parseStack(state string) (stack []Frame) {
	for line := range strings.Lines(state) {
		if !strings.Contains(line, frameMark) {
			continue
		}
		match := framePattern.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		frame := Frame{Method: match[1]}
		if match[3] != "" {
			frame.File = match[2]
			frame.Line, _ = strconv.Atoi(match[3])
		}
		frame.BCI, _ = strconv.Atoi(match[4])
		stack = append(stack, frame)
	}
	return stack
}
