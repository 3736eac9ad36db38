package asm

import (
	"encoding/hex"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"bgvfs/internal/graal/cfg"
	"bgvfs/testdata"
)

func fromHex(t *testing.T, digits string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	testdata.Must(t, err)
	return data
}

// assembledARM64 is what llvm-mc made of the kinds of instruction that Graal uses. Two of them,
// casal and ptrue, are of extensions that arm64asm does not know.
const assembledARM64 = `
	fd7bbea9 e85340d1 1f0100f9 200c40b9 23d8a2b8 23686238 24805ff8 6000049b 200cc21a 207c429b 42040011
	42100012 42fc49d3 422843d3 427c4093 a87995d2 8846a2f2 486f8912 5f00006b 20b0821a e0079f1a 6bfdff54
	80020034 60021837 48020010 28020058 e6ffff97 00013fd6 28fc5f88 22fc0988 bf3b03d5 0000621e 200c421f
	0020611e 0000789e 20a0df4c 2084a24e 0058200e 1f2003d5 41fce088 e0e39825 d7ffff17 fd7bc2a8 c0035fd6`

func TestAArch64AgreesWithObjdump(t *testing.T) {
	var sum tally
	sum.compare(t, "aarch64", listingOf(&cfg.Code{Architecture: "aarch64", Bytes: fromHex(t, assembledARM64)}, &cfg.Pass{}, &cfg.Pass{}, nil, nil))
	testdata.Same(t, "instructions that agree", sum.instructions, 42)
	testdata.Same(t, "instructions shown as bytes", sum.unknown, 2)
}

// awkwardAMD64 has the instructions that x86asm misreads, and forms that the sample lacks.
const awkwardAMD64 = `.intel_syntax noprefix
vzeroupper; ret; vmulsd xmm1, xmm0, [rip-72]; vmovdqu ymm0, [0x1000]; mov eax, [rsp-0x14000]
vpaddd zmm17{k1}{z}, zmm2, [rax+r9*4+128]; vpmovm2b zmm0, k1; vpcmpeqb k2{k3}, ymm1, ymm20; kmovq rax, k1
vpaddd zmm0, zmm1, dword bcst [rax]; vpbroadcastb ymm0, xmm1; vpmovmskb eax, ymm3; vptest ymm0, ymm1
andn esi, esi, r11d; shlx r8, [rsi+8], r9; rorx eax, ebx, 7; blsi eax, ebx; tzcnt eax, ebx; popcnt rax, [rbx]
lock cmpxchg [rsi], rcx; lock add dword ptr [rsp-64], 0; rep stosb; rep movsq; shl dword ptr [rax], cl
movsd xmm0, [rsi+16]; cvtsi2sd xmm0, dword ptr [rax]; movzx r8d, byte ptr [r9+rsi*8+16]; mov sil, -3
movabs rax, 0xdeaddeaddeaddead; and rsp, -16; prefetchw [rdx+280]; pause; int3; setl r9b; mov rax, fs:[rbx+40]
`

func TestAwkwardAMD64AgreesWithObjdump(t *testing.T) {
	object := filepath.Join(t.TempDir(), "code")
	assemble := exec.Command(testdata.Tool(t, "x86_64-linux-gnu-as"), "-o", object)
	assemble.Stdin = strings.NewReader(awkwardAMD64)
	if output, err := assemble.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	testdata.Must(t, exec.Command("objcopy", "-O", "binary", "-j", ".text", object).Run())
	var sum tally
	sum.compare(t, "AMD64", listingOf(&cfg.Code{Architecture: "AMD64", Bytes: testdata.Read(t, object)}, &cfg.Pass{}, &cfg.Pass{}, nil, nil))
	testdata.Same(t, "instructions shown as bytes", sum.unknown, 0)
}

func TestDecodingStartsAfreshAfterUnknownCodeAndData(t *testing.T) {
	code := &cfg.Code{
		Architecture: "AMD64",
		// These are an add of APX, endbr64, a mov that would cross an operation, a table, and ret.
		Bytes:      fromHex(t, "62f47c1801c8 f30f1efa b801 08000000 f4ffffff c3"),
		Blocks:     []cfg.BlockStart{{Offset: 0, ID: 0}, {Offset: 20, ID: 1}},
		Operations: []cfg.Operation{{Name: "ADD"}, {Offset: 6, Name: "A"}, {Offset: 10, Name: "B"}, {Offset: 20, Name: "RETURN"}},
		JumpTables: []cfg.JumpTable{{Offset: 12, EntryBytes: 4, Low: 5, High: 6}},
	}
	testdata.Same(t, "asm.txt", string(listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil).Text()), `# AMD64, not installed: calls and constants are not filled in

B0
  0x0000  bytes 62 f4 7c 18 01 c8          ; ADD
  0x0006  bytes f3 0f 1e fa                ; A
  0x000a  bytes b8 01                      ; B
  0x000c  bytes 08 00 00 00                ; case 5, -> B1
  0x0010  bytes f4 ff ff ff                ; case 6, -> B0

B1
  0x0014  ret                              ; RETURN
`)
}

func TestEmptySlotsOfAHashedSwitchAreNoCases(t *testing.T) {
	// The code is a jump to the default target, a table of three slots, and two targets.
	for firstSlot, want := range map[string]string{"00000000 18000000": "case 0, -> B1", "00000000 19000000": "default, -> B2"} {
		code := &cfg.Code{
			Architecture: "AMD64",
			Bytes:        fromHex(t, "7519"+firstSlot+"07000000 18000000 00000000 19000000 c3 c3"),
			Blocks:       []cfg.BlockStart{{}, {Offset: 26, ID: 1}, {Offset: 27, ID: 2}},
			JumpTables:   []cfg.JumpTable{{Offset: 2, EntryBytes: 8, High: 2}},
		}
		l := listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil)
		testdata.Same(t, "slots", []string{l.At(2).Comment(), l.At(10).Comment(), l.At(18).Comment()},
			[]string{want, "case 7, -> B1", "default, -> B2"})
	}
}

func TestRandomBytesAreEachShownOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		data := make([]byte, 1+random.IntN(12))
		for j := range data {
			data[j] = byte(random.Uint32())
		}
		data[0] = []byte{vex2, vex3, evex, 0x0f, data[0]}[i%5]
		code := &cfg.Code{Architecture: []string{"AMD64", "AMD64", "aarch64", "riscv64"}[i%4], Bytes: data}
		var shown []byte
		for in := range listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil).All() {
			shown = append(shown, in.Bytes...)
		}
		testdata.Same(t, "bytes", shown, data)
	}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestListingKeepsLittleOfAnInstruction(t *testing.T) {
	const count = 50_000
	// These are nop, a jump to itself, and zeros that are no padding.
	for _, instruction := range []string{"90", "ebfe", "0000"} {
		code := &cfg.Code{Architecture: "AMD64", Bytes: fromHex(t, strings.Repeat(instruction, count)+"c3")}
		before := liveBytes()
		l := listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil)
		lines := strings.Count(string(l.Text()), "\n  0x")
		if each := (liveBytes() - before) / count; each > 16 {
			t.Errorf("%s takes %d bytes", instruction, each)
		}
		testdata.Same(t, "lines", lines, count+1)
		runtime.KeepAlive(l)
	}
}

func TestManyCommentsOnOneInstruction(t *testing.T) {
	const count = 1000
	code := &cfg.Code{
		Architecture: "AMD64",
		Bytes:        fromHex(t, "90 c3"),
		Blocks:       []cfg.BlockStart{{}},
		Operations:   []cfg.Operation{{Name: "SWITCH", Operands: strings.Repeat("long[1|0x1] ", 100)}},
	}
	for range count {
		code.OperandComments = append(code.OperandComments, cfg.Comment{Text: "DataSection[0]"})
	}
	allocations := testing.AllocsPerRun(1, func() { listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil) })
	testdata.Same(t, "the operands are searched once", allocations < 10*count, true)

	for i := range count {
		code.OperandComments[i].Text = "target" + strconv.Itoa(i)
	}
	testdata.Same(t, "remarks", len(listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil).At(0).Remarks), 16)
}
