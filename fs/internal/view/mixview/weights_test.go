package mixview

import (
	"fmt"
	"strings"
	"testing"

	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/source/pcap/timed"
	"bgvfs/testdata"
)

// timedCapture has a message at each second, whose feature is that number.
func timedCapture(t *testing.T, seconds ...int64) []byte {
	t.Helper()
	data := []byte(timed.Magic)
	for _, second := range seconds {
		frame := encode(t, fmt.Sprintf(`{"event":"average","feature":%d,"group":"g"}`, second))
		data = append(timed.Header{Time: second * 1e9, Size: uint32(len(frame))}.Append(data), frame...)
	}
	return data
}

func TestWeightsMergeByTime(t *testing.T) {
	plain := encode(t, `{"event":"average","feature":9,"group":"g"} {"event":"average","feature":8}`)
	text, err := Weights(t.Context(), []view.Dump{load(t, timedCapture(t, 2, 3, 5)), load(t, timedCapture(t, 1, 4)), load(t, plain)})
	testdata.Must(t, err)
	var features string
	for _, row := range rows(string(text)) {
		features += row["feature"]
	}
	testdata.Same(t, "the features", features, "912345")
}

func TestTimesAndHolesAreShown(t *testing.T) {
	data := timed.Header{Lost: 7}.Append(timedCapture(t, 1))
	d := load(t, append(data, timedCapture(t, 2)[len(timed.Magic):]...))
	checkViewsAgree(t, d)
	testdata.Same(t, "the time", viewtest.Cat(t, d, "1/time"), "1970-01-01T00:00:02.000000000Z\n")
	testdata.Same(t, "the problem", d.Overview().Problem, "corrupt: 1 hole")
	if info := viewtest.Cat(t, d, "info"); !strings.Contains(info, "at byte 31: a hole of 7 bytes") {
		t.Error(info)
	}
}
