package cfg

import (
	"strings"
	"testing"

	"bgvfs/testdata"
)

func header(title string) string {
	return "begin_compilation\n  name \" " + title + "\"\n  date 5000\nend_compilation\n"
}

func machineCode(start, digits string) string {
	return "begin_nmethod\n  <<<HexCodeFile\n  Platform AMD64 64  <||@\n  HexCode " + start + " " + digits + `  <||@
  JumpTable 0 4 7 7  <||@
  JumpTable 0 4 0 2000000000  <||@
  Comment 1 block B3 null  <||@
  Comment 1 -1 stack:8|QWORD = MOVE input: rax|QWORD  <||@
  Comment 2 [rsi:0]at A.g(A.java:4) [bci: 1, duringCall: false]
     locals:  |-
  at A.f(A.java:9) [bci: 7, duringCall: true]  <||@
  HexCodeFile>>> <|@
end_nmethod
`
}

const loopPass = `begin_cfg
  name "After AllocationStage"
  begin_block
    name "B3"
    successors "B3" "B4"
    flags "llh"
    loop_index 0
    loop_depth 1
    probability 4611686018427387904
    begin_IR
      LIR
      nr    0  <|@ instruction [stack:24|QWORD] = LABEL numbPhis: 1 <|@ <|@
      nr   -1  <|@ instruction stack:8|QWORD = MOVE input: rax|QWORD moveKind: QWORD <|@ <|@
      nr    2  <|@ instruction out:0|QWORD = MOVE input: rax|QWORD moveKind: QWORD <|@ <|@
      nr    4  <|@ instruction rax|DWORD = ADD (x: rax|DWORD, ~y: stack:8|DWORD) size: DWORD <|@ <|@
      nr    6  <|@ st <@st|@A.f(A.java:9) [bci: 7]
locals: stack:8|DWORD
>@ <|@ instruction NULLCHECK address: [rsi|DWORD[_] * 8] state [bci:7] <|@ <|@
    end_IR
  end_block
end_cfg
`

var sample = header("C-1[A.f()]") + loopPass + machineCode("0", "90909090") +
	header("Stub") + machineCode("50", "c3") + header("C-1[A.f()]") + machineCode("7f00", "9090909090c3")

func scanned(text string) []*Compilation {
	all := Scan(strings.NewReader(text))
	for _, c := range all {
		c.File = strings.NewReader(text)
	}
	return all
}

func TestPassAndInstalledCode(t *testing.T) {
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		c := scanned(text)[0]
		code, err := c.Code()
		testdata.Must(t, err)
		testdata.Same(t, "start and sizes", []int{int(code.Start), len(code.Bytes), c.Bytes, c.Emitted}, []int{0x7f00, 6, 6, 4})
		testdata.Same(t, "tables", code.JumpTables, []JumpTable{{0, 4, 7, 7}})
		testdata.Same(t, "blocks", code.Blocks, []BlockStart{{1, 3, 0}})
		testdata.Same(t, "states", code.States, []int{2})

		pass, err := c.LastPass()
		testdata.Must(t, err)
		spills, reloads := pass.SpillsInLoops()
		testdata.Same(t, "spills and reloads", []int{spills, reloads}, []int{1, 1})
		testdata.Same(t, "text", strings.Join(strings.Fields(string(pass.Text(nil))), " "), "B3 loop x2 [stack:24] = LABEL "+
			"stack:8 = MOVE rax ; spill out:0 = MOVE rax rax = ADD.dword rax, stack:8 ; reload NULLCHECK [rsi * 8] ; resumes=A.java:9")
	}
}

func TestCutFileKeepsItsWholeSections(t *testing.T) {
	c := scanned(sample[:len(sample)-20])[0]
	testdata.Same(t, "start and size", []int{int(c.Start), c.Bytes}, []int{0, 4})
	_, err := scanned(header("A") + loopPass)[0].Code()
	testdata.WantError(t, err, "no machine code")
}

func TestCodeLongerThanTheBuffer(t *testing.T) {
	c := scanned(header("A") + machineCode("10", strings.Repeat("90", 3*lineHeadBytes)))[0]
	testdata.Same(t, "bytes", c.Bytes, 3*lineHeadBytes)
}

func TestReleasesReadAlike(t *testing.T) {
	for _, text := range []string{
		"CMPCONSTBRANCH rax|DWORD trueDestinationProbability: 0.5 condition: |<| trueDestination: B4 -> B6 falseDestination: B4 -> B7 y: 2 size: DWORD inlinedY: null",
		"CMPCONSTBRANCH x: rax|DWORD condition: |<| trueDestination: B4 -> B6 falseDestination: B4 -> B7 trueDestinationProbability: 0.5 size: DWORD y: 2 inlinedY: null",
	} {
		testdata.Same(t, text, parseOperation("2", text).Text(Names{6: {Name: "b40"}}), "CMPCONSTBRANCH.dword rax, 2 if |<| -> b40 50%, B7")
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range scanned(text) {
			for _, section := range c.Passes {
				pass, err := c.Pass(section)
				testdata.Must(t, err)
				pass.Text(nil)
			}
			code, err := c.Code()
			if err != nil {
				continue
			}
			for _, o := range code.Operations {
				if o.Offset > len(code.Bytes) {
					t.Errorf("%s lies outside the code", o.Text(nil))
				}
			}
		}
	})
}

func TestLimitsOfASection(t *testing.T) {
	const lastLine = "    end_IR\n"
	for want, added := range map[string]string{
		"1000000 blocks":         strings.Repeat(blockStart, 1_000_000),
		"1000000 operations":     strings.Repeat("nr 8 <|@ instruction A <|@ <|@\n", 1_000_000),
		"4000000 frames":         strings.Repeat("a() [bci: 1\n", 4_000_000),
		"1 MiB in one operation": "nr 8 <|@ instruction A" + strings.Repeat(" a", maxOperationBytes) + " <|@ <|@\n",
	} {
		_, err := scanned(header("A") + strings.Replace(loopPass, lastLine, added+lastLine, 1))[0].LastPass()
		testdata.WantError(t, err, `"After AllocationStage" of the .cfg file has more than `+want)
	}
	tooLong := strings.Repeat("90", maxCodeBytes+1)
	for _, test := range []struct{ want, digits string }{
		{"4 MiB of code", tooLong},
		{"4 MiB of code", tooLong + itemEnd + "\n  HexCode 10 90"},
		{"1000000 comments", "90" + strings.Repeat(itemEnd+"\n", 1_000_000)},
		{"1 MiB in one operation", "90" + itemEnd + "\nComment 0 8 A" + strings.Repeat(" a", maxOperationBytes)},
	} {
		_, err := scanned(header("A") + machineCode("10", test.digits))[0].Code()
		testdata.WantError(t, err, `"machine code" of the .cfg file has more than `+test.want)
	}
}
