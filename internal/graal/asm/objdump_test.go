// This file compares instructions with what objdump makes of the same bytes. Both texts are
// brought to one spelling first, so that the operands are compared as well as the operation.

package asm

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bgvfs/testdata"
)

var objdumpLine = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t(.*)$`)

// objdump returns the text of each instruction by its offset.
func objdump(t *testing.T, platform string, code []byte) map[int]string {
	t.Helper()
	args := []string{"-D", "-z", "-b", "binary", "--no-show-raw-insn", "-m", "i386:x86-64", "-M", "intel"}
	if platform != "AMD64" {
		args = append(args[:5], "-m", "aarch64")
		testdata.Tool(t, "objdump")
		if formats, _ := exec.Command("objdump", "--help").Output(); !strings.Contains(string(formats), "aarch64") {
			testdata.Tool(t, "objdump from binutils-multiarch")
		}
	}
	output, err := exec.Command(testdata.Tool(t, "objdump"), append(args, testdata.Save(t, "code", code))...).Output()
	testdata.Must(t, err)
	texts := map[int]string{}
	for _, match := range objdumpLine.FindAllStringSubmatch(string(output), -1) {
		offset, err := strconv.ParseInt(match[1], 16, 32)
		testdata.Must(t, err)
		texts[int(offset)] = match[2]
	}
	return texts
}

var (
	objdumpRemark = regexp.MustCompile(`\s+(# |// ).*`)
	operandSize   = regexp.MustCompile(`\b(byte|[dq]?word|[xyz]mmword) (ptr )?`)
	number        = regexp.MustCompile(`([-+]|\b)(0x[0-9a-f]+|\d+)\b`)
	anyNop        = regexp.MustCompile(`^(data16 |cs )*(nop.*|xchg ax,ax)$`)
	narrowOperand = regexp.MustCompile(`^\w+ (?:(byte|[a-d]l|[sd]il|[sb]pl|r\d+b)|(word|[a-d]x|[sd]i|[sb]p|r\d+w)|(dword|e\w\w|r\d+d))\b`)
	absolute      = regexp.MustCompile(`ds:(0x[0-9a-f]+)`)
	synonyms      = strings.NewReplacer("movabs", "mov", "*1+", "+", "*1-", "-", "*1]", "]", "+0x0]", "]", "es:[", "[", "ds:[", "[", "{evex} ", "", "rex.w ", "", "repz", "rep", "repnz", "repne")
	stringSize    = regexp.MustCompile(`\b(stos|movs|scas|lods|cmps)[bwdq] (.*\[r[sd]i\],.*\[r[sd]i\]|\[rdi\],(al|[er]?ax)|(al|[er]?ax),\[r[sd]i\])`)
)

// canonical returns an instruction in the common spelling, and the size that it gives its memory operand.
func canonical(platform, text string) (spelt, size string) {
	text = strings.Join(strings.Fields(strings.ToLower(objdumpRemark.ReplaceAllString(text, ""))), " ")
	text = strings.ReplaceAll(text, ", ", ",")
	width := 64
	if platform == "AMD64" {
		text = synonyms.Replace(absolute.ReplaceAllString(anyNop.ReplaceAllString(text, "nop"), "[$1]"))
		text = strings.ReplaceAll(text, "+0x0]", "]")
		if match := narrowOperand.FindStringSubmatch(strings.TrimPrefix(text, "lock ")); match != nil {
			for i, bits := range []int{8, 16, 32} {
				if match[i+1] != "" {
					width = bits
				}
			}
		}
		if match := operandSize.FindStringSubmatch(text); match != nil {
			size = match[1]
		}
		text = stringSize.ReplaceAllString(operandSize.ReplaceAllString(text, ""), "$1 $2")
	}
	// objdump writes a negative number without a sign, at the width of the operation.
	last := strings.LastIndex(text, ",")
	if last < 0 || strings.Contains(text[last:], "]") {
		return unsigned(text, 64), size
	}
	return unsigned(text[:last], 64) + unsigned(text[last:], width), size
}

func unsigned(text string, width int) string {
	return number.ReplaceAllStringFunc(text, func(literal string) string {
		n, _ := strconv.ParseUint(strings.TrimLeft(literal, "+-"), 0, 64)
		if literal[0] == '-' {
			n = -n
		}
		return fmt.Sprintf("<%x>", n<<(64-width)>>(64-width))
	})
}

func isSameInstruction(platform, ours, theirs string) bool {
	ours, ourSize := canonical(platform, ours)
	theirs, theirSize := canonical(platform, theirs)
	return ours == theirs && (ourSize == "" || ourSize == theirSize)
}

// tally counts what was compared.
type tally struct{ instructions, unknown, data int }

// compare checks each instruction that is not shown as bytes. objdump gets nops in place of the
// others, because it has no offsets from which to start afresh after data.
func (sum *tally) compare(t *testing.T, platform string, l *Listing) {
	t.Helper()
	var code []byte
	for in := range l.All() {
		if in.Offset != len(code) {
			t.Fatalf("an instruction starts at %#x, and the one before it ends at %#x", in.Offset, len(code))
		}
		if in.Kind != Decoded && platform == "AMD64" {
			code = append(code, strings.Repeat("\x90", len(in.Bytes))...)
		} else {
			code = append(code, in.Bytes...)
		}
	}
	theirs := objdump(t, platform, code)
	for in := range l.All() {
		switch in.Kind {
		case Data:
			sum.data++
		case Unknown:
			sum.unknown++
			t.Logf("%#x is shown as bytes: %x", in.Offset, in.Bytes)
		case Decoded:
			sum.instructions++
			if !isSameInstruction(platform, in.Text, theirs[in.Offset]) {
				t.Errorf("%#x, %x: we have %q, and objdump has %q", in.Offset, in.Bytes, in.Text, theirs[in.Offset])
			}
		}
	}
}
