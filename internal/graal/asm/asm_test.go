package asm

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bgvfs/internal/graal/cfg"
	"bgvfs/testdata"
)

// sampleRun unpacks the bundled run, and returns its folder.
func sampleRun(t *testing.T) string {
	t.Helper()
	testdata.Tool(t, "xz")
	folder := t.TempDir()
	testdata.Must(t, exec.Command("tar", "-xJf", testdata.Path("why.tar.xz"), "-C", folder).Run())
	return folder
}

// eachCompilation visits the compilations that have machine code, in every .cfg file under a folder.
func eachCompilation(t *testing.T, folder string, visit func(*cfg.Compilation, *cfg.Code)) {
	t.Helper()
	count := 0
	testdata.Must(t, filepath.WalkDir(folder, func(path string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".cfg" {
			return err
		}
		data := testdata.Read(t, path)
		for _, c := range cfg.Scan(bytes.NewReader(data)) {
			c.File = bytes.NewReader(data)
			code, err := c.Code()
			if errors.Is(err, cfg.ErrNoCode) {
				continue
			}
			testdata.Must(t, err)
			visit(c, code)
			count++
		}
		return nil
	}))
	if count == 0 {
		t.Fatalf("no .cfg file under %s has machine code", folder)
	}
	t.Logf("%d compilations", count)
}

var noise = regexp.MustCompile(`HotSpot\w+<|CallingConvention|Field\[|Object\[Inst|\|[DQ]WORD|@[0-9a-f]{6}|0x[0-9a-f]{8}|graal`)

func checkFolder(t *testing.T, folder string) (sum tally) {
	t.Helper()
	eachCompilation(t, folder, func(c *cfg.Compilation, code *cfg.Code) {
		code.Start = 0 // objdump is not told the address
		l := listingOf(code, &cfg.Pass{}, &cfg.Pass{}, nil, nil)
		sum.compare(t, code.Architecture, l)
		for _, o := range code.Operations {
			if in := l.At(o.Offset); in != nil && in.Offset != o.Offset {
				t.Errorf("%s: %s at %#x is within an instruction", c.Title, o.Name, o.Offset)
			}
		}
		for in := range l.All() {
			if noise.MatchString(in.Comment()) {
				t.Errorf("%s: the comment has noise: %s", c.Title, in.Line())
			}
		}
	})
	t.Logf("%d instructions agree with objdump; %d lines are unknown code, and %d are data", sum.instructions, sum.unknown, sum.data)
	return sum
}

func TestSampleAgreesWithObjdump(t *testing.T) {
	testdata.Same(t, "lines of unknown code", checkFolder(t, sampleRun(t)).unknown, 0)
}

func TestFolderAgreesWithObjdump(t *testing.T) {
	folder := os.Getenv("BGVFS_CFG")
	if folder == "" {
		t.Skip("BGVFS_CFG is not set")
	}
	if sum := checkFolder(t, folder); sum.unknown*100 > sum.instructions {
		t.Error("more than 1% of the lines are unknown code")
	}
}

// The file has the address of each stub beside its name, which the decoded call must arrive at.
func TestCallsArriveAtTheAddressesThatGraalGives(t *testing.T) {
	address := regexp.MustCompile(`(?:\]:|>@)(0x[0-9a-f]+)`)
	calls := 0
	eachCompilation(t, sampleRun(t), func(c *cfg.Compilation, code *cfg.Code) {
		l, err := Of(c, nil, nil)
		testdata.Must(t, err)
		for _, comment := range code.OperandComments {
			if match := address.FindStringSubmatch(comment.Text); match != nil {
				calls++
				if in := l.At(comment.Offset); !strings.HasSuffix(in.Text, " "+match[1]) {
					t.Errorf("%s: %s does not go to %s", c.Title, in.Line(), match[1])
				}
			}
		}
	})
	if calls == 0 {
		t.Error("the sample has no call to a stub")
	}
}

func TestShortNames(t *testing.T) {
	for text, want := range map[string]string{
		"meta{HotSpotType<Ljava/lang/String;, resolved>;compressed}":                      "String.class",
		"meta{HotSpotType<[[B, resolved>}":                                                "byte[][].class",
		"meta{HotSpotType<La/Fare$$Lambda$22.0x0000000801001410;, resolved>}":             "Fare$$Lambda$22.class",
		"HotSpotMethod<Fare$Ticket.price(int)>":                                           "Fare$Ticket.price",
		"NarrowOop[Instance<java.util.Locale>]":                                           "Locale object",
		"Object[int[16]{0, 0, 0, 0, 0, ...}]":                                             "int[16]",
		"Stub<AMD64MathStub.sin>@0x7f96b6857620:CallingConvention[xmm0|DOUBLE]":           "sin",
		"Field[name=StubRoutines::_jbyte_arraycopy, type=address, offset=0]:0x7f8c0a7924": "jbyte_arraycopy",
	} {
		testdata.Same(t, text, shortName(text), want)
	}
}
