package jfr

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

// described is an event as both readers can tell it.
type described struct {
	Time time.Time
	Text string
}

func sorted(events []described) []described {
	// The two readers round the time differently, so it is compared apart from the text.
	slices.SortStableFunc(events, func(a, b described) int { return a.Time.Compare(b.Time) })
	slices.SortStableFunc(events, func(a, b described) int { return strings.Compare(a.Text, b.Text) })
	return events
}

func ours(data []byte) (events []described, err error) {
	err = Read(bytes.NewReader(data), func(e Event) error {
		text := fmt.Sprint(e.Kind, " ", e.Thread, " ", e.Type, " ", e.Bytes, " ", e.Process)
		for _, f := range e.Stack {
			text += fmt.Sprintf(" < %s.%s%s:%d@%d %s", f.Class, f.Name, f.Descriptor, f.Line, f.BCI, f.Type)
		}
		events = append(events, described{e.Time, text})
		return nil
	})
	return sorted(events), err
}

type (
	printedName   struct{ Name string }
	printedThread struct{ JavaName, OSName string }
	printedFrame  struct {
		Method struct {
			Type             printedName
			Name, Descriptor string
		}
		LineNumber, BytecodeIndex int
		Type                      string
	}
	printedEvent struct {
		Type   string
		Values struct {
			StartTime                  time.Time
			SampledThread, EventThread printedThread
			StackTrace                 struct{ Frames []printedFrame }
			ObjectClass                printedName
			Weight, PID                int64
		}
	}
)

var (
	printedKinds = map[string]Kind{"jdk.JVMInformation": Information, "jdk.ExecutionSample": ExecutionSample, "jdk.ObjectAllocationSample": AllocationSample}
	hidden       = regexp.MustCompile(`[+.](0x[0-9a-f]+)(\.\d+)?$`)
	arrays       = map[string]string{"B": "byte", "C": "char", "I": "int", "J": "long", "S": "short", "Z": "boolean", "D": "double", "F": "float"}
)

func (n printedName) spelt() string {
	name := strings.ReplaceAll(n.Name, "/", ".")
	element := strings.TrimLeft(name, "[")
	brackets := strings.Repeat("[]", len(name)-len(element))
	switch {
	case brackets != "" && len(element) == 1:
		element = arrays[element]
	case brackets != "":
		element = element[1 : len(element)-1]
	}
	return hidden.ReplaceAllString(element, "/$1") + brackets
}

// theirs returns the events that the JDK's own reader finds.
func theirs(t *testing.T, jdk string, data []byte) []described {
	command := exec.Command(filepath.Join(jdk, "bin", "jfr"), "-J-Dfile.encoding=UTF-8", "print", "--json", "--stack-depth", "64",
		"--events", "JVMInformation,ExecutionSample,ObjectAllocationSample", testdata.Save(t, "a.jfr", data))
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	output, err := command.Output()
	testdata.Must(t, err)
	var printed struct {
		Recording struct{ Events []printedEvent }
	}
	testdata.Must(t, json.Unmarshal(output, &printed))
	return sorted(lists.Map(printed.Recording.Events, func(e printedEvent) described {
		v := e.Values
		text := fmt.Sprint(printedKinds[e.Type], " ", v.SampledThread.JavaName+v.EventThread.JavaName, " ", v.ObjectClass.spelt(), " ", v.Weight, " ", v.PID)
		for _, f := range v.StackTrace.Frames {
			text += fmt.Sprintf(" < %s.%s%s:%d@%d %s", f.Method.Type.spelt(), f.Method.Name, f.Method.Descriptor, f.LineNumber, f.BytecodeIndex, f.Type)
		}
		return described{v.StartTime, text}
	}))
}

func wantSameEvents(t *testing.T, got, want []described) {
	t.Helper()
	texts := func(events []described) []string {
		return lists.Map(events, func(e described) string { return e.Text })
	}
	testdata.Same(t, "events", texts(got), texts(want))
	for i := range min(len(got), len(want)) {
		if got[i].Time.Sub(want[i].Time).Abs() > 2*time.Millisecond {
			t.Fatalf("%s is at %v, and jfr has %v", got[i].Text, got[i].Time, want[i].Time)
		}
	}
}

func chunkEnds(data []byte) (ends []int) {
	for end := 0; end < len(data); {
		end += int(binary.BigEndian.Uint64(data[end+8:]))
		ends = append(ends, end)
	}
	return ends
}

func TestAgainstTheJDKsReader(t *testing.T) {
	for _, variable := range []string{"GRAALVM", "JDK25"} {
		t.Run(variable, func(t *testing.T) {
			jdk := os.Getenv(variable)
			if jdk == "" && os.Getenv("CI") == "" {
				t.Skip(variable + " is not set")
			}
			path := filepath.Join(t.TempDir(), "busy.jfr")
			java := exec.Command(filepath.Join(jdk, "bin", "java"), "testdata/Busy.java", path)
			java.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
			if output, err := java.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			data := testdata.Read(t, path)
			ends := chunkEnds(data)
			whole, err := ours(data)
			testdata.Must(t, err)
			isOurs := func(e described) bool { return strings.Contains(e.Text, "Busy.数える") }
			if len(ends) < 3 || lists.Count(whole, isOurs) < 20 {
				t.Fatalf("%d chunks and %d samples of the program prove too little", len(ends), lists.Count(whole, isOurs))
			}
			wantSameEvents(t, whole, theirs(t, jdk, data))

			// jfr refuses a cut file, so it judges the whole chunks, and the whole file judges the rest.
			firstTwo, err := ours(data[:ends[1]+40])
			testdata.WantError(t, err, "without its end")
			wantSameEvents(t, firstTwo, theirs(t, jdk, data[:ends[1]]))
			times := lists.Group(whole, func(e described) time.Time { return e.Time })
			for size := ends[1]; size < ends[2]; size += 9973 {
				cut, _ := ours(data[:size])
				strays := lists.Count(cut, func(e described) bool { return times[e.Time] == nil })
				if len(cut) < len(firstTwo) || len(cut) > len(whole) || strays > 0 {
					t.Errorf("the first %d bytes give %d events, of which %d are not in the whole file", size, len(cut), strays)
				}
			}
		})
	}
}

func sample(t testing.TB) []byte {
	testdata.Tool(t, "xz")
	data, err := exec.Command("tar", "-xOf", testdata.Path("kiosk.tar.xz"), "./run.jfr").Output()
	testdata.Must(t, err)
	return data
}

func TestFaultsAreNamed(t *testing.T) {
	data := sample(t)
	changed := func(offset int, value byte) []byte {
		copied := slices.Clone(data)
		copied[offset] = value
		return copied
	}
	whole, err := ours(data)
	testdata.Must(t, err)
	for want, c := range map[string]struct {
		data   []byte
		events int
	}{
		"VM was killed":            {changed(64, 1), len(whole)},
		"version 9.1":              {changed(5, 9), 0},
		"over the limit of 512":    {changed(11, 1), 0},
		"damaged in the header of": {append(slices.Clone(data), make([]byte, 100)...), len(whole)},
		"damaged within a chunk":   {changed(68, 0), 0},
	} {
		events, err := ours(c.data)
		testdata.WantError(t, err, want)
		testdata.Same(t, want, len(events), c.events)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		stop := errors.New("stop")
		events := 0
		_ = Read(bytes.NewReader(data), func(e Event) error {
			events++
			if len(e.Stack) > len(data) || e.Bytes < 0 || slices.ContainsFunc(e.Stack, func(f Frame) bool { return f.Method == nil }) {
				t.Errorf("%d bytes give the event %+v", len(data), e)
				return stop
			}
			return nil
		})
		if events > len(data) {
			t.Errorf("%d bytes give %d events", len(data), events)
		}
	})
}
