package mixview

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/testdata"
)

func message(group, feature string, weight float32) string {
	return fmt.Sprintf(`{"event":"average","feature_type":"Text","feature":%q,"weight":%v,"covariance":0,`+
		`"clock":-3,"delta_updates":2,"cancel":false,"group":%s}`+"\n", feature, weight, group)
}

const (
	columns    = "frame\toffset\tevent\tfeature_type\tfeature\tweight\tcovariance\tclock\tdelta_updates\tcancel\tgroup\n"
	emptyFrame = "\x00\x00\x00\x00"
)

func TestCapture(t *testing.T) {
	d := load(t, encode(t, message(`"a/b"`, "x\ty", 1)+message("null", "z", 5)+message(`"a/b"`, "x\ty", 2)+message(`"%null"`, "z", 0.1)))
	testdata.Same(t, "the listing", ls(t, d, "."), []string{"info", "groups"})
	testdata.Same(t, "the groups", ls(t, d, "groups"), []string{"a%2Fb", "%null", "%25null"})
	testdata.Same(t, "info", viewtest.Cat(t, d, "info"),
		"format: mix\nstate: complete\nframes: 4\nmessages: 4\ngroups: 3\nsource: sample\nby name: weights.tsv, dump.jsonl, N (frame N, from 0)\n")
	testdata.Same(t, "messages.tsv", viewtest.Cat(t, d, "groups/a%2Fb/messages.tsv"), columns+
		"0\t0\taverage\tText\tx\\ty\t1.0\t0.0\t-3\t2\tfalse\ta/b\n2\t68\taverage\tText\tx\\ty\t2.0\t0.0\t-3\t2\tfalse\ta/b\n")
	testdata.Same(t, "weights.tsv", viewtest.Cat(t, d, "weights.tsv"), "group\tfeature_type\tfeature\talgorithm\tweight\tcovariance\tclock\n"+
		"a/b\tText\tx\\ty\taverage\t1.5\t1.0\t4\n%null\tText\tz\taverage\t0.1\t1.0\t2\n")
	testdata.Same(t, "a field", viewtest.Cat(t, d, "2/feature"), "x\ty\n")
	checkViewsAgree(t, d)
	for _, name := range []string{"4", "-1", "01"} {
		if _, err := d.Dir().Lookup(t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want it not to exist", name, err)
		}
	}
}

func TestBundledCapture(t *testing.T) {
	data := testdata.Read(t, testdata.Path("run.mix"))
	d := load(t, data)
	testdata.Same(t, "dump.jsonl, encoded again", encode(t, viewtest.Cat(t, d, "dump.jsonl")), data)
	checkViewsAgree(t, d)
}

func TestEmptyCapture(t *testing.T) {
	d := load(t, nil)
	testdata.Same(t, "the groups", ls(t, d, "groups"), nil)
	testdata.Same(t, "text", viewtest.Content(t, d.Text().File), columns)
}

func TestBadFramesAreReportedAndPassed(t *testing.T) {
	good := encode(t, message(`"g"`, "x", 1))
	d := load(t, slices.Concat(good, []byte("\x00\x00\x00\x01\x09"), good, good[:9]))
	testdata.Same(t, "info", viewtest.Cat(t, d, "info"), "format: mix\nstate: truncated at byte 69, in frame 3: the data ends there; 1 bad frame before that\n"+
		"frames: 3\nmessages: 2\ngroups: 1\nsource: sample\nby name: weights.tsv, dump.jsonl, N (frame N, from 0)\nbad frame 1: at byte 32: unknown event 9\n")
	testdata.Same(t, "the bad frame", frameFiles(t, d, "1"), map[string]string{"offset": "32", "error": "unknown event 9"})
	testdata.Same(t, "the next frame", viewtest.Cat(t, d, "2/offset"), "37\n")
	checkViewsAgree(t, d)
}

func TestBadFramesBeyondInfoAreInTheText(t *testing.T) {
	d := load(t, append(encode(t, message(`"g"`, "x", 1)), strings.Repeat(emptyFrame, 1500)...))
	testdata.Same(t, "the problem", d.Overview().Problem, "corrupt: 1,500 bad frames")
	testdata.Same(t, "notes in info", strings.Count(viewtest.Cat(t, d, "info"), "\nmore bad frames: 500,"), 1)
	testdata.Same(t, "bad frames in the text", strings.Count(viewtest.Content(t, d.Text().File), "\n# bad frame "), 1500)
}

func largeCapture(t testing.TB) []byte {
	common, rare := encode(t, message(`"common"`, "x", 1)), encode(t, message(`"rare"`, "y", 1))
	return bytes.Repeat(append(bytes.Repeat(common, 9999), rare...), 4)
}

func TestLargeCapture(t *testing.T) {
	d := load(t, largeCapture(t))
	var rare []string
	for _, row := range rows(viewtest.Cat(t, d, "groups/rare/messages.tsv")) {
		rare = append(rare, row["frame"])
	}
	testdata.Same(t, "the rare frames", rare, []string{"9999", "19999", "29999", "39999"})
	testdata.Same(t, "frame 29999", viewtest.Cat(t, d, "29999/group"), "rare\n")
	common := rows(viewtest.Cat(t, d, "groups/common/messages.tsv"))
	testdata.Same(t, "the common frames", len(common), 4*9999)
	for i, row := range common {
		if want := fmt.Sprint(i + i/9999); row["frame"] != want {
			t.Fatalf("row %d is frame %s, want %s", i, row["frame"], want)
		}
	}
}

func FuzzCapture(f *testing.F) {
	f.Add(testdata.Read(f, testdata.Path("run.mix")))
	f.Add(append(encode(f, message("null", "x", 1)+message(`""`, "", 2)), emptyFrame...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, err := tryLoad(data); err == nil {
			checkViewsAgree(t, d)
			viewtest.Cat(t, d, "info")
			rows(viewtest.Cat(t, d, "weights.tsv"))
		}
	})
}

func BenchmarkText(b *testing.B) {
	data := largeCapture(b)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		testdata.Must(b, load(b, data).Text().File.Copy(b.Context(), io.Discard))
	}
}
