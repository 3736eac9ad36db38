package fs

import (
	"context"
	"errors"
	"fmt"
	"io"

	"bgvfs/fs/internal/locate"
	"bgvfs/fs/internal/view/ubjview"
	"bgvfs/internal/xgboost"
)

// Explain writes how an XGBoost model comes to its prediction for one row of data: the way
// through each tree, the margins and the prediction.
//
// The model is a source that holds one model, or a model's directory in a mount. Each of values
// is FEATURE=VALUE, and a feature that is left out is missing. Unless allTrees is set, the trees
// after best_iteration are left out. Options.Warn is told of that, and of an unknown objective.
func Explain(ctx context.Context, w io.Writer, model string, values []string, allTrees bool, options Options) error {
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
	options.warnOfBooster(model, t.Dump)
	input, err := m.ParseInput(values)
	if err != nil {
		return err
	}
	predictions, err := m.Predict(ctx, []xgboost.Input{input}, allTrees)
	if err != nil {
		return fmt.Errorf("%s: %w", model, err)
	}
	for _, caveat := range m.Caveats(&predictions[0]) {
		options.warn(caveat)
	}
	_, err = w.Write(m.Explain(&predictions[0]))
	return err
}

// wholeModel reads a target as a model. It refuses a damaged model, whose prediction would be wrong.
func wholeModel(t *target) (*xgboost.Model, error) {
	overview := t.Dump.View.Overview()
	if overview.Problem != "" {
		return nil, fmt.Errorf("it is damaged, so it cannot predict: %s", overview.Problem)
	}
	doc, isModel := ubjview.DocumentOf(t.Dump.View)
	if !isModel {
		return nil, fmt.Errorf("it is not an XGBoost model, but holds %s", overview.Contents)
	}
	if t.Kind != locate.Dump {
		return nil, errors.New("a prediction takes the whole model, and not a part of it")
	}
	return xgboost.Read(doc)
}
