// This file has the little of a profile that the tables, the queries and the diff need. Package profile has the rest.

package run

import (
	"context"
	"math"
	"strconv"

	"bgvfs/internal/text/row"
)

// Profile is the profiles of one VM. It reads them when it is first asked.
type Profile interface {
	Samples(ctx context.Context) (Samples, error)
	// Within returns the samples in a compilation's method and in all that it calls, however that was
	// compiled or inlined. Its Whole is 0 if no profile has the callers.
	Within(ctx context.Context, c *Compilation) (Share, error)
}

// Samples are those of the program's own threads.
type Samples struct {
	// Tool is the profiler that took them.
	Tool  string
	Total int
	// ByID has those in each compilation. It is nil if no file tells where or when code was installed.
	ByID map[string]int
}

// Share is a part of some samples, or of some bytes. Its Whole is 0 if it is not known.
type Share struct{ Part, Whole int }

// Percent returns the share as a number from 0 to 100.
func (s Share) Percent() float64 { return 100 * float64(s.Part) / float64(max(1, s.Whole)) }

// Text returns the percentage as a field.
func (s Share) Text() string {
	if s.Whole == 0 {
		return ""
	}
	return strconv.FormatFloat(s.Percent(), 'f', 2, 64)
}

// Detail returns the share as a detail of a row. It has no value for a share of no samples.
func (s Share) Detail(key string) row.Detail {
	if s.Part == 0 {
		return row.Detail{Key: key}
	}
	return row.Detail{Key: key, Value: s.Text()}
}

// Figure returns the percentage as Text has it, or NaN.
func (s Share) Figure() float64 {
	figure, err := strconv.ParseFloat(s.Text(), 64)
	if err != nil {
		return math.NaN()
	}
	return figure
}

func (s Share) partText() string {
	if s.Whole == 0 {
		return ""
	}
	return strconv.Itoa(s.Part)
}

// Share returns the samples in the compilation's code, as a part of those of its VM.
func (c *Compilation) Share(ctx context.Context) (Share, error) {
	if c.VM == nil || c.VM.Profile == nil {
		return Share{}, nil
	}
	samples, err := c.VM.Profile.Samples(ctx)
	if samples.ByID == nil {
		return Share{}, err
	}
	return Share{samples.ByID[c.ID], samples.Total}, err
}
