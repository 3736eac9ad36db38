package fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"bgvfs/fs/internal/mounts"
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
	source := model
	if mounts.Inside(model) {
		if dump, isDump := readDumpInfo(model); isDump {
			file, _ := dump.documentFile()
			source = cmp.Or(file, model)
		}
	}
	dumps, err := Open(ctx, source, options)
	if err != nil {
		return err
	}
	defer dumps.Close()
	m, err := dumps.soleModel()
	if err != nil {
		return fmt.Errorf("%s: %w", model, err)
	}
	options.warnOfBooster(model, dumps.library.Dumps()[0])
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

// soleModel reads the only dump as a model. It refuses a damaged model, whose prediction would be wrong.
func (d *Dumps) soleModel() (*xgboost.Model, error) {
	only, err := d.library.Only()
	if all := d.library.Dumps(); len(all) == 1 {
		only = all[0]
	}
	if only == nil {
		return nil, cmp.Or(err, errors.New("is a directory; give one model"))
	}
	overview := only.View.Overview()
	if overview.Problem != "" {
		return nil, fmt.Errorf("it is damaged, so it cannot predict: %s", overview.Problem)
	}
	doc, isModel := ubjview.DocumentOf(only.View)
	if !isModel {
		return nil, fmt.Errorf("it is not an XGBoost model, but holds %s", overview.Contents)
	}
	return xgboost.Read(doc)
}
