package ir_test

import (
	"testing"

	"bgvfs/internal/graal/ir"
	"bgvfs/testdata"
)

func TestAMethodHasNothingOfItsRun(t *testing.T) {
	for title, want := range map[string][2]string{
		"39:Shop.checkout(int[], int)":                         {"39", "Shop.checkout(int[], int)"},
		"111%:W.sum(int[])":                                    {"111", "W.sum(int[]) OSR"},
		"HotSpotCompilation-763:a.B.c()":                       {"763", "a.B.c()"},
		"HotSpotOSRCompilation-7:a.B.c()":                      {"7", "a.B.c() OSR"},
		"4:a.B$$Lambda$23/0x800000023.is(int)":                 {"4", "a.B$$Lambda.is(int)"},
		"4:a.B$$Lambda/0x00007f0c3c001000.is(int)":             {"4", "a.B$$Lambda.is(int)"},
		"4:a.B$$Lambda$7/1831932724.is(int)":                   {"4", "a.B$$Lambda.is(int)"},
		"5:LambdaForm$MH/0x0000000801001c00.invoke(Object)":    {"5", "LambdaForm$MH.invoke(Object)"},
		"6:a.B.lambda$joining$11(String)":                      {"6", "a.B.lambda$joining$11(String)"},
		"Truffle::Object#fib fib.rb:3":                         {"", "Object#fib fib.rb:3"},
		"TruffleAST::<bytecode leak at 5557e95c>":              {"", "<bytecode leak>"},
		"TruffleIR::<bytecode_leak_at_5557e95c>()":             {"", "<bytecode_leak>"},
		"TruffleIR.Tier2.Array#each_<split-1234>()":            {"", "Array#each_<split>"},
		"TruffleIR.Tier1.while_at_loop.rb:3<OSR>()":            {"", "while_at_loop.rb:3<OSR>"},
		"Truffle.root_new()":                                   {"", "root_new"},
		"org.graalvm.compiler.BoxingSnippets.intValue(Object)": {"", "org.graalvm.compiler.BoxingSnippets.intValue(Object)"},
	} {
		unit := ir.UnitOf(title)
		testdata.Same(t, title, [2]string{unit.ID, unit.Method(ir.Empty)}, want)
	}
}
