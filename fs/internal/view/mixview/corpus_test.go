package mixview

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"bgvfs/codec"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/testdata"
)

// record is a line of what Hivemall's decoder or server gave.
type record struct {
	Error, Event, Kind string
	FeatureType        string `json:"feature_type"`
	Feature            json.RawMessage
	FeatureHex         string `json:"feature_hex"`
	Group              json.RawMessage
	Clock              int
	DeltaUpdates       int `json:"delta_updates"`
	Cancel             bool
	WeightBits         string `json:"weight_bits"`
	CovarianceBits     string `json:"covariance_bits"`
}

func records(t *testing.T, path string) (all []record) {
	for line := range bytes.Lines(testdata.Read(t, path)) {
		var r record
		testdata.Must(t, json.Unmarshal(line, &r))
		all = append(all, r)
	}
	return all
}

// These are the corpus's lone surrogates, which encoding/json would replace.
var loneSurrogates = map[string]string{`"a\ud800b"`: "a\xed\xa0\x80b", `"\udc00"`: "\xed\xb0\x80"}

func plainText(t *testing.T, value json.RawMessage) string {
	text, lone := loneSurrogates[string(value)]
	if value[0] != '"' {
		return string(value)
	}
	if !lone {
		testdata.Must(t, json.Unmarshal(value, &text))
	}
	return text
}

// values returns the fields that a message and a weight have in common.
func (r record) values(t *testing.T) map[string]string {
	values := map[string]string{
		"feature_type": r.FeatureType, "feature": plainText(t, r.Feature), "group": plainText(t, r.Group), "clock": strconv.Itoa(r.Clock),
	}
	for name, digits := range map[string]string{"weight": r.WeightBits, "covariance": r.CovarianceBits} {
		bits, err := strconv.ParseUint(digits, 16, 32)
		testdata.Must(t, err)
		values[name] = string(codec.AppendFloat(nil, float64(math.Float32frombits(uint32(bits))), 32))
	}
	if r.FeatureHex != "" {
		raw, err := hex.DecodeString(r.FeatureHex)
		testdata.Must(t, err)
		values["feature"] = string(raw)
	}
	return values
}

func TestCorpusMessages(t *testing.T) {
	for _, path := range testdata.Corpus(t, "mix/*.mix") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			d, decoded := load(t, testdata.Read(t, path)), records(t, strings.TrimSuffix(path, "mix")+"jsonl")
			info := viewtest.Cat(t, d, "info")
			testdata.Same(t, "info has the frames", strings.Contains(info, fmt.Sprintf("\nframes: %d\n", len(decoded))), true)
			testdata.Same(t, "info says truncated", strings.Contains(info, "state: truncated"), strings.HasSuffix(path, "truncated.mix"))
			for n, r := range decoded {
				got := frameFiles(t, d, strconv.Itoa(n))
				if r.Error != "" {
					// Hivemall writes closeGroup, and then refuses it.
					testdata.Same(t, fmt.Sprint("info has frame ", n), strings.Contains(info, fmt.Sprintf("\nbad frame %d: ", n)), got["event"] != "closeGroup")
					continue
				}
				want := r.values(t)
				want["event"], want["delta_updates"], want["cancel"] = r.Event, strconv.Itoa(r.DeltaUpdates), strconv.FormatBool(r.Cancel)
				delete(got, "offset")
				testdata.Same(t, fmt.Sprint("frame ", n), got, want)
			}
			checkViewsAgree(t, d)
		})
	}
}

func TestCorpusServerState(t *testing.T) {
	algorithms := map[string]string{"PartialAverage": "average", "PartialArgminKLD": "argminKLD"}
	for _, path := range testdata.Corpus(t, "mix/*.state.jsonl") {
		got, want := map[string]int{}, map[string]int{}
		for _, row := range rows(viewtest.Cat(t, load(t, testdata.Read(t, strings.TrimSuffix(path, "state.jsonl")+"mix")), "weights.tsv")) {
			got[fmt.Sprint(row)]++
		}
		for _, r := range records(t, path) {
			row := r.values(t)
			row["algorithm"] = algorithms[r.Kind]
			want[fmt.Sprint(row)]++
		}
		testdata.Same(t, path, got, want)
	}
}
