// This file decodes AMD64 code with x86asm, and writes it in Intel's operand order with the
// mnemonics that objdump and perf use. x86asm 0.33 needs help with three things: it reads a ModRM
// byte after vzeroupper, it loses the base of a RIP-relative AVX operand, and it takes the opcode
// maps that APX and FP16 added for older maps.

package asm

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// These bytes start an instruction that has a VEX or EVEX prefix.
const (
	vex2 = 0xc5
	vex3 = 0xc4
	evex = 0x62
)

const longestAMD64 = 15

func decodeAMD64(code []byte, offset int) (decoded, bool) {
	// x86asm indexes past the end of some instructions that are cut short, so it gets padding.
	var padded [2 * longestAMD64]byte
	available := copy(padded[:longestAMD64], code)
	inst, name, ok := readAMD64(padded[:])
	if !ok || inst.Len > available {
		return decoded{}, false
	}
	d := decoded{size: inst.Len}
	d.isCall = inst.Op == x86asm.CALL
	d.leaves = inst.Op == x86asm.JMP || inst.Op == x86asm.RET || name == "int3"
	prefix, ok := prefixText(inst)
	if !ok {
		return decoded{}, false
	}
	if inst.Op == x86asm.NOP || name == "int3" {
		d.text = name
		return d, true
	}
	var operands []string
	for i, arg := range inst.Args {
		switch arg := arg.(type) {
		case x86asm.Reg:
			if isMasked := code[0] == evex && code[3]&7 != 0; i == 1 && isMasked {
				operands[0] += maskText(arg, inst.Zeroing)
			} else {
				operands = append(operands, registerName(arg))
			}
		case x86asm.Mem:
			operands = append(operands, sizeText(inst)+addressText(inst, arg))
		case x86asm.Imm:
			operands = append(operands, numberText(int64(arg)))
		case x86asm.Rel:
			d.target, d.hasTarget = offset+inst.Len+int(arg), true
			operands = append(operands, targetMark)
		}
	}
	d.text = strings.TrimSpace(prefix + name + " " + strings.Join(operands, ", "))
	return d, true
}

// readAMD64 returns an instruction and its mnemonic, or false if x86asm cannot be trusted with it.
func readAMD64(code []byte) (inst x86asm.Inst, name string, ok bool) {
	switch {
	case code[0] == 0xcc:
		return x86asm.Inst{Len: 1}, "int3", true
	case code[0] == vex2 && code[2] == 0x77:
		code = code[:3]
	case code[0] == vex3 && code[1]&0x1f == 1 && code[3] == 0x77:
		code = code[:4]
	case code[0] == evex && (code[1]&0x0c != 0 || code[2]&0x04 == 0):
		return inst, "", false
	}
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Op == 0 || inst.SAE {
		return inst, "", false
	}
	return inst, strings.TrimSuffix(strings.ToLower(inst.Op.String()), "_xmm"), true
}

// prefixText returns the prefixes that a reader must see. It reports false for a repeat prefix
// on anything but a string operation, because newer instructions are encoded in that way.
func prefixText(inst x86asm.Inst) (text string, ok bool) {
	for i, p := range inst.Prefix {
		switch {
		case p.IsVEX() || p.IsEVEX():
			return "", i == 0
		case p&x86asm.PrefixImplicit != 0:
		case p&0xff == x86asm.PrefixLOCK:
			text += "lock "
		case p&0xff == x86asm.PrefixREP || p&0xff == x86asm.PrefixREPN:
			if opcode := inst.Opcode >> 24; opcode < 0xa4 || opcode > 0xaf || opcode&^1 == 0xa8 {
				return "", false
			}
			if p&0xff == x86asm.PrefixREP {
				text += "rep "
			} else {
				text += "repne "
			}
		}
	}
	return text, true
}

func maskText(mask x86asm.Reg, zeroing bool) string {
	if zeroing {
		return "{" + registerName(mask) + "}{z}"
	}
	return "{" + registerName(mask) + "}"
}

var lowBytes = map[x86asm.Reg]string{x86asm.SPB: "spl", x86asm.BPB: "bpl", x86asm.SIB: "sil", x86asm.DIB: "dil"}

func registerName(r x86asm.Reg) string {
	name := strings.ToLower(r.String())
	switch {
	case lowBytes[r] != "":
		return lowBytes[r]
	case x86asm.R8L <= r && r <= x86asm.R15L:
		return strings.TrimSuffix(name, "l") + "d"
	case registerSize(r) >= 16:
		return name[:1] + "mm" + name[1:]
	}
	return name
}

// registerSize returns the bytes of a general or vector register, and 0 for any other.
func registerSize(r x86asm.Reg) int {
	for _, class := range []struct {
		first, last x86asm.Reg
		size        int
	}{
		{x86asm.AL, x86asm.R15B, 1}, {x86asm.AX, x86asm.R15W, 2}, {x86asm.EAX, x86asm.R15L, 4}, {x86asm.RAX, x86asm.R15, 8},
		{x86asm.X0, x86asm.X31, 16}, {x86asm.Y0, x86asm.Y31, 32}, {x86asm.Z0, x86asm.Z31, 64},
	} {
		if class.first <= r && r <= class.last {
			return class.size
		}
	}
	return 0
}

var sizeNames = map[int]string{1: "byte ", 2: "word ", 4: "dword ", 8: "qword "}

// sizeText names the size of the memory operand, unless a register or the mnemonic tells it.
func sizeText(inst x86asm.Inst) string {
	if inst.Broadcast {
		return sizeNames[inst.MemBytes] + "bcst "
	}
	name := inst.Op.String()
	if strings.HasPrefix(name, "PREFETCH") {
		return ""
	}
	for _, arg := range inst.Args {
		r, ok := arg.(x86asm.Reg)
		isShiftCount := r == x86asm.CL && inst.Opcode>>24&^1 == 0xd2
		if ok && !isShiftCount && registerSize(r) == inst.MemBytes {
			return ""
		}
		if registerSize(r) >= 16 && !strings.Contains(name, "CVTSI") {
			return ""
		}
	}
	return sizeNames[inst.MemBytes]
}

func addressText(inst x86asm.Inst, m x86asm.Mem) string {
	if isAVX := inst.Prefix[0].IsVEX() || inst.Prefix[0].IsEVEX(); isAVX && m.Base == 0 && m.Scale == 0 {
		m.Base = x86asm.RIP
	}
	if isWide := inst.Opcode>>24&^3 == 0xa0; !isWide {
		m.Disp = int64(int32(m.Disp)) // x86asm does not extend the sign of 32 bits
	}
	var terms []string
	if m.Base != 0 {
		terms = append(terms, registerName(m.Base))
	}
	if m.Index != 0 && m.Scale > 1 {
		terms = append(terms, registerName(m.Index)+"*"+strconv.Itoa(int(m.Scale)))
	} else if m.Index != 0 {
		terms = append(terms, registerName(m.Index))
	}
	if m.Disp != 0 || len(terms) == 0 {
		terms = append(terms, numberText(m.Disp))
	}
	text := "[" + strings.ReplaceAll(strings.Join(terms, "+"), "+-", "-") + "]"
	if m.Segment == x86asm.FS || m.Segment == x86asm.GS {
		return registerName(m.Segment) + ":" + text
	}
	return text
}

// numberText writes a small number in decimal, as code.txt does, and a large one in hexadecimal,
// as it is more likely an address or a mask.
func numberText(n int64) string {
	if -4096 < n && n < 4096 {
		return strconv.FormatInt(n, 10)
	}
	if n != int64(int32(n)) {
		return fmt.Sprintf("%#x", uint64(n))
	}
	return fmt.Sprintf("%#x", n)
}
