package ubjview

import (
	"bgvfs/fs/internal/tree"
	"bgvfs/internal/text/plain"
	"bgvfs/internal/xgboost/check"
)

// infoEntry returns the file named info. It is costly for a model, because the check
// reads the whole model.
func (d *dump) infoEntry() tree.Entry {
	entry := d.cached("info", d.info)
	entry.Costly = d.summary.XGBoost
	return entry
}

// describeFaults adds what would make XGBoost fail on the model.
func (d *dump) describeFaults(info *plain.Info) error {
	if d.problem != "" { // In a damaged file, every lost part would be reported as a fault.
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
