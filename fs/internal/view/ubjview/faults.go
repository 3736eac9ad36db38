package ubjview

import (
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/plain"
	"bgvfs/internal/xgboost/check"
)

// infoEntry is costly for a model, as the check reads all of it.
func (d *dump) infoEntry() tree.Entry {
	entry := d.cached("info", d.info)
	entry.Costly = d.summary.XGBoost
	return entry
}

// describeFaults adds what would make XGBoost fail on the model.
func (d *dump) describeFaults(info *plain.Info) error {
	if d.problem != "" { // all that is cut off would be a fault
		return nil
	}
	root, err := d.doc.Root()
	if err != nil {
		return err
	}
	find := check.JSON
	if d.isBinary() {
		find = check.UBJSON
	}
	faults, err := find(d.doc.Read(root))
	if faults == nil {
		return err
	}
	for _, fault := range faults.First {
		info.Add("fault", fault)
	}
	if faults.More > 0 {
		info.Count("more faults", faults.More)
	}
	return nil
}
