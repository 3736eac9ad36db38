package booster

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/codec/ubjson"
	"bgvfs/internal/text/names"
)

// This file has what a file keeps around a booster: how the booster was trained, and whether the
// saved object predicts as the booster does.

// Saved is what a file tells of a booster besides its model. It is empty for a file that save_model wrote.
type Saved struct {
	// IsJSON tells that the model was stored as JSON, which has no wire types.
	IsJSON bool `json:",omitempty"`
	// Settings are those of the booster's Config, and then those of its estimator.
	Settings []Setting `json:",omitempty"`
	// Missing is the number that the saved object takes for a missing value, or "" if only NaN is.
	Missing string `json:",omitempty"`
	// UsesAllTrees tells that the saved object predicts with the rounds after best_iteration too.
	UsesAllTrees bool `json:",omitempty"`
	// Caveats are the reasons why the saved object may predict something else than the booster.
	Caveats []string `json:",omitempty"`
}

// Setting is one file of a model's config/.
type Setting struct {
	Path  string // of file names
	Value string
}

// LeftOut stands for the settings that are past a limit.
var LeftOut = Setting{"left-out", "the settings are past the limit on their size"}

// EstimatorDir starts the path of each setting of a scikit-learn estimator.
const EstimatorDir = "estimator/"

// Name returns the last part of the path.
func (s Setting) Name() string { return s.Path[strings.LastIndexByte(s.Path, '/')+1:] }

// IsOfEstimator reports whether the setting is the estimator's and not the booster's.
func (s Setting) IsOfEstimator() bool { return strings.HasPrefix(s.Path, EstimatorDir) }

// Within returns the caveat for a booster in an object of a class that is not known to pass its prediction on.
func Within(class string) string {
	return fmt.Sprintf("the booster is within a %s, whose prediction may not be the booster's", class)
}

// SetMissing records the marker of missing values, as Python or JSON spells it.
func (s *Saved) SetMissing(text string) {
	if slices.Contains([]string{"nan", "none", "null"}, strings.ToLower(text)) {
		return
	}
	if _, err := strconv.ParseFloat(text, 64); err != nil || s.Missing != "" && s.Missing != text {
		s.Caveats = append(s.Caveats, "the file does not tell which value its estimator takes for missing")
		return
	}
	s.Missing = text
}

// missingInJSON finds the marker without a decoder, as Python writes a bare NaN, which is not JSON.
var missingInJSON = regexp.MustCompile(`"missing":\s*"?([^,}"\s]+)`)

// SetMissingFromJSON records the marker among an estimator's settings, if they have one.
func (s *Saved) SetMissingFromJSON(settings string) {
	if found := missingInJSON.FindStringSubmatch(settings); found != nil {
		s.SetMissing(found[1])
	}
}

const settingBytes = 32 // besides those of its texts

// Size returns about how many bytes the settings take.
func Size(settings []Setting) (size int) {
	for _, s := range settings {
		size += settingBytes + len(s.Path) + len(s.Value)
	}
	return size
}

// maxConfig bounds the bytes of a Config's settings. A path repeats the keys above it, so they could
// otherwise take far more room than the Config.
const maxConfig = 4 << 20

// ReadConfig takes the scalars of a booster's Config, which is at the cursor, as settings.
func (s *Saved) ReadConfig(cursor *ubjson.Cursor) error {
	type container struct {
		path    string
		isArray bool
		members int
		taken   names.Set
	}
	var open []*container
	for size := 0; size == 0 || len(open) > 0; {
		if size > maxConfig {
			s.Settings = append(s.Settings, LeftOut)
			return nil
		}
		t, err := cursor.Next()
		if err != nil {
			return err
		}
		if t.Closes() {
			open = open[:len(open)-1]
			continue
		}
		path := ""
		if len(open) > 0 {
			in := open[len(open)-1]
			name := strconv.Itoa(in.members)
			if !in.isArray {
				name = in.taken.Claim(names.Key(string(t.Key)))
			}
			in.members++
			path = strings.TrimPrefix(in.path+"/"+name, "/")
		}
		size += settingBytes + len(path) + len(t.Text)
		switch {
		case t.Opens():
			open = append(open, &container{path: path, isArray: t.Marker == '['})
		case path != "" && string(t.Key) != "rng_state": // That is 6 kB of a generator's state, and no parameter.
			s.Settings = append(s.Settings, Setting{path, shortened(string(t.AppendText(nil)))})
		}
	}
	return nil
}

// shortened returns 0.3 for 0.300000012. XGBoost writes a float with nine digits, or a double with
// seventeen, and the shorter text stands for the same number.
func shortened(text string) string {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || !strings.Contains(text, "."):
		return text
	case text == strconv.FormatFloat(float64(float32(number)), 'g', 9, 64):
		return strconv.FormatFloat(number, 'g', -1, 32)
	case text == strconv.FormatFloat(number, 'g', 17, 64):
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return text
}
