package fs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/fs/internal/mounts"
	"bgvfs/internal/graal/page"
	"bgvfs/internal/graal/report"
	"bgvfs/internal/graal/sourcefile"
	"bgvfs/internal/lists"
)

// Report writes what matters in a run, for people to read.
func (d *Dumps) Report(w io.Writer) error {
	scope, err := d.scope()
	if err != nil {
		return err
	}
	text, err := d.library.Table(context.Background(), scope, report.AsText)
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return err
}

// ReportFile writes the report to the path out, as [Convert] writes its output. If out ends in .html,
// the report is for a browser, and has flame graphs and the pages of the compilations that it names.
// Those include the source files in sourceDir, unless that is "".
func (d *Dumps) ReportFile(ctx context.Context, out, sourceDir string) error {
	extension := strings.ToLower(filepath.Ext(out))
	switch {
	case extension != ".html" && extension != ".txt" && extension != "":
		return fmt.Errorf("a report cannot be written as %s: name a file that ends in .html or .txt", extension)
	case extension != ".html" && sourceDir != "":
		return errors.New("only a report for a browser shows source files: write -o FILE.html, or leave out --source")
	}
	scope, err := d.scope()
	if err != nil {
		return err
	}
	content, sourceFiles, err := withSourceFiles(sourceDir, d.options, func(sources *sourcefile.Dir) ([]byte, error) {
		if extension != ".html" {
			return d.library.Table(ctx, scope, report.AsText)
		}
		subject, err := d.library.Subject(ctx, scope)
		if err != nil {
			return nil, err
		}
		whole, err := report.Of(ctx, subject)
		if err != nil {
			return nil, err
		}
		return page.OfReport(ctx, whole, sources)
	})
	if err != nil {
		return err
	}
	filesRead := append(d.reportedFiles(), sourceFiles...)
	if exists(out) && slices.Contains(lists.Map(filesRead, mounts.Real), mounts.Real(out)) {
		return fmt.Errorf("%s is a file of the run, and the report would replace it", out)
	}
	return writeBytes(out, filesRead, content)
}

func (d *Dumps) scope() (library.Scope, error) {
	if d.isPart {
		return library.Scope{}, errors.New("a report is of a whole dump or run")
	}
	start, err := d.find("")
	if err != nil {
		return library.Scope{}, err
	}
	scope, isScope := library.ScopeOf(start.Dir)
	if !isScope {
		return library.Scope{}, errors.New("a report is of compiler graphs, logs or profiles: see bgvfs info for any other source")
	}
	return scope, nil
}

// reportedFiles returns the files that a report may tell of, which decide who may read it.
func (d *Dumps) reportedFiles() []string {
	files := []string{d.source}
	for _, dump := range d.library.Dumps() {
		files = append(files, dump.File().Location())
	}
	for _, file := range d.library.FilesOffered() {
		files = append(files, file.Path)
	}
	return lists.DistinctBy(files, filepath.Clean)
}
