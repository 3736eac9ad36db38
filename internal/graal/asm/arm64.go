package asm

import (
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

const arm64Size = 4

// decodeARM64 decodes an AArch64 instruction, and writes it as objdump does.
func decodeARM64(code []byte, offset int) (decoded, bool) {
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return decoded{size: arm64Size}, false
	}
	d := decoded{size: arm64Size, text: strings.TrimSpace(arm64asm.GNUSyntax(inst))}
	mnemonic, _, _ := strings.Cut(d.text, " ")
	d.isCall = mnemonic == "bl" || mnemonic == "blr"
	d.leaves = mnemonic == "b" || mnemonic == "br" || mnemonic == "ret"
	for _, arg := range inst.Args {
		// The operand of adrp counts from a page of the address space, and so is no offset in the code.
		if distance, ok := arg.(arm64asm.PCRel); ok && inst.Op != arm64asm.ADRP {
			d.target, d.hasTarget = offset+int(distance), true
			d.text = strings.Replace(d.text, strings.ToLower(distance.String()), targetMark, 1)
		}
	}
	return d, true
}
