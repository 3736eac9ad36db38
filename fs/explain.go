package fs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/index"
	"bgvfs/internal/format"
	"bgvfs/internal/source/booster"
	"bgvfs/internal/spool"
	"bgvfs/internal/xgboost"
)

// Question is the row of data that [Explain] predicts for, and how.
type Question struct {
	// Values are of the form FEATURE=VALUE. Without a CSV, a feature that they leave out is missing.
	Values []string
	// CSV is a file that has the other features, or "-" for standard input. Row counts from 1 below its
	// header, and may be 0 if there is only one.
	CSV string
	Row int
	// Brief leaves out the way through each tree.
	Brief bool
	// Booster explains the bare booster, in place of the saved object that holds it.
	Booster bool
	// AllTrees includes the trees after best_iteration.
	AllTrees bool
}

// Explain writes how an XGBoost model comes to its prediction for one row of data: the way through
// each tree, each feature's contribution, the margins and the prediction.
//
// The model is a source that holds one model, or a model's directory in a mount. The prediction is that
// of the saved object. Explain fails if that object may predict something else than its booster.
func Explain(ctx context.Context, w io.Writer, model string, question Question, options Options) error {
	if spool.IsStdin(model) && spool.IsStdin(question.CSV) {
		return errors.New("standard input can be the model or the CSV file, and not both")
	}
	t, err := resolve(ctx, model, options)
	if err != nil {
		return err
	}
	defer t.close()
	if err := t.openDump(ctx, errors.New("is a directory; give one model")); err != nil {
		return err
	}
	m, err := wholeModel(t)
	if err != nil {
		return t.fault(err)
	}
	saved, err := savedObject(t, m, question.Booster)
	if err != nil {
		return t.fault(err)
	}
	input := m.NewInputReader(saved.Missing)
	if err := input.ReadArguments(question.Values); err != nil {
		return err
	}
	if question.CSV != "" {
		if err := readCSV(input, question.CSV, question.Row); err != nil {
			return fmt.Errorf("%s: %w", question.CSV, err)
		}
	}
	prediction, err := m.Predict(ctx, input.Input, question.AllTrees || saved.UsesAllTrees)
	if err != nil {
		return t.fault(err)
	}
	tell(options.Warn, input.Warnings)
	tell(options.Warn, m.Caveats(prediction))
	var rows []byte
	if !question.Brief {
		rows = m.AppendWay(rows, prediction)
	}
	_, err = w.Write(m.AppendOutcome(rows, prediction))
	return err
}

// wholeModel reads a target as a model. It refuses a model that is damaged, or that XGBoost would not load as it is meant.
func wholeModel(t *target) (*xgboost.Model, error) {
	overview := t.Dump.View.Overview()
	if overview.Problem != "" {
		return nil, fmt.Errorf("it is damaged, so it cannot predict: %s", overview.Problem)
	}
	doc, isModel := ubjview.DocumentOf(t.Dump.View)
	switch {
	case doc == nil:
		return nil, fmt.Errorf("it is not an XGBoost model, but holds %s", overview.Contents)
	case !isModel:
		return nil, fmt.Errorf("it is not an XGBoost model, but holds %s; save_model writes a model, and dump_model and save_config do not", overview.Contents)
	case t.Kind != locate.Dump:
		return nil, errors.New("a prediction takes the whole model, and not a part of it")
	}
	faults, err := ubjview.FaultsOf(t.Dump.View)
	if err != nil {
		return nil, err
	}
	if faults != nil {
		return nil, faults
	}
	return xgboost.Read(doc)
}

// savedObject returns how the object around a model predicts, and warns of what the rows will not show.
// It refuses an object whose prediction is unknown, unless the bare booster is wanted.
func savedObject(t *target, m *xgboost.Model, isBare bool) (booster.Saved, error) {
	saved := t.Dump.SavedWithFolder()
	if saved.Settings == nil { // A pickled estimator has its own marker.
		saved.SetMissingFromJSON(m.EstimatorJSON())
	}
	if len(saved.Caveats) > 0 && !isBare {
		return saved, fmt.Errorf("bgvfs cannot give the saved object's own prediction: %s; --booster explains the bare booster", strings.Join(saved.Caveats, "; "))
	}
	warnings := saved.Caveats
	if count := len(t.Dump.Boosters()); count > 1 {
		warnings = append([]string{format.SeveralBoosters(count)}, warnings...)
	}
	if saved.UsesAllTrees && m.HasLaterRounds() {
		warnings = append(warnings, "a Booster's predict goes on past best_iteration; its conversion to .ubj stops there")
	}
	if isBare && saved.Missing != "" {
		warnings = append(warnings, fmt.Sprintf("the bare booster does not take %s for missing, as its estimator does: leave such a value empty", saved.Missing))
		saved.Missing = ""
	}
	t.options.warnAbout(t.argument, warnings)
	return saved, nil
}

func readCSV(input *xgboost.InputReader, path string, row int) error {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
	}
	text, err := index.Decompress(file)
	if err != nil {
		return err
	}
	defer text.Close()
	return input.ReadCSV(text, row)
}
