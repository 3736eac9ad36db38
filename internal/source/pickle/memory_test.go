package pickle

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"bgvfs/internal/source/booster"
	"bgvfs/testdata"
)

func withNumber(opcode string, n int) string {
	return string(binary.LittleEndian.AppendUint32([]byte(opcode), uint32(n)))
}

// nested returns pickles within one another, each of which starts with the same opcodes.
func nested(levels int, opcodes string) (pickled string) {
	for range levels {
		pickled = "\x80\x04" + opcodes + withNumber("B", len(pickled)) + pickled + "."
	}
	return pickled
}

func TestOneBoundCoversAllThatIsKept(t *testing.T) {
	const aStep = "Va\ncm\nC\n)\x81\x86q\x010" // at the memo's index 1
	steps := "(" + strings.Repeat("h\x01", maxSteps) + "l"
	var filledLater strings.Builder
	for i := range 40_000 {
		filledLater.WriteString("]" + withNumber("r", 2+i) + "0")
	}
	for i := range 40_000 {
		filledLater.WriteString(withNumber("j", 2+i) + "(" + strings.Repeat("h\x01", maxSteps) + "e0")
	}
	for name, pickled := range map[string]string{
		"stacks":                      nested(4, strings.Repeat("]", 250_000)),
		"marks":                       nested(4, strings.Repeat("(", 3_000_000)),
		"memos":                       nested(9, strings.Repeat("]\x940", memoSize)),
		"strings":                     nested(1, short("C", strings.Repeat("x", maxText))+strings.Repeat("22\x93", 300_000)),
		"steps":                       nested(1, aStep+strings.Repeat(steps, 40_000)),
		"lists that grow in the memo": nested(1, aStep+filledLater.String()),
		"steps before a booster": nested(1, aStep+"}Vsteps\n("+strings.Repeat("h\x01", maxSteps-1)+"Vb\n"+aBooster+"\x86lsq\x02"+
			"csklearn.pipeline\nPipeline\n)\x81"+strings.Repeat("h\x02b", 100_000)),
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := walk(pickled)
			testdata.WantError(t, err, "take more than 96 MiB")
		})
	}
}

func TestBoostersCountTowardsTheBound(t *testing.T) {
	found := &findings{visit: func(io.Reader, *booster.Saved) error { return nil }}
	var err error
	for range maxBytes/boosterBytes + 1 {
		err = found.visitBooster(nil, &booster.Saved{})
	}
	testdata.WantError(t, err, "take more than 96 MiB")
}

func TestSettingsPastTheirBoundAreLeftOut(t *testing.T) {
	found := &findings{visit: func(io.Reader, *booster.Saved) error { return nil }}
	large := []booster.Setting{{Path: "a", Value: strings.Repeat("x", maxSettingBytes/2)}}
	for _, want := range [][]booster.Setting{large, {booster.LeftOut}} {
		saved := &booster.Saved{Settings: large}
		testdata.Must(t, found.visitBooster(nil, saved))
		testdata.Same(t, "the first setting", saved.Settings[0].Path, want[0].Path)
	}
}

func TestWhatIsNoLongerHeldDoesNotCount(t *testing.T) {
	aTuple := "(" + strings.Repeat("K\x01", 500_000) + "t"
	models, _, err := walk(nested(2, aTuple+aTuple+aBooster))
	testdata.Must(t, err)
	testdata.Same(t, "models", len(models), 2)
}

func TestNameOfAClassCannotDouble(t *testing.T) {
	class := classNamed("a", "b")
	for range 20 {
		class = classNamed(class.text, class.text)
	}
	testdata.Same(t, "length of the name", len(class.text), 2*maxText+1)
}
