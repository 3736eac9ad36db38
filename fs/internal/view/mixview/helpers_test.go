package mixview

import (
	"bytes"
	"strings"
	"testing"

	"bgvfs/codec/mix"
	"bgvfs/fs/internal/tree"
	"bgvfs/fs/internal/view"
	"bgvfs/fs/internal/view/viewtest"
	"bgvfs/internal/format"
	"bgvfs/internal/text/plain"
	"bgvfs/testdata"
)

func encode(t testing.TB, lines string) []byte {
	t.Helper()
	var out bytes.Buffer
	testdata.Must(t, mix.FromJSON(&out, strings.NewReader(lines)))
	return out.Bytes()
}

// tryLoad gives the views no cache to speak of, so that they must do without.
func tryLoad(data []byte) (view.Dump, error) {
	store := testdata.NewStore(data)
	summary, err := format.Named(format.MIX).Scan(bytes.NewReader(data), store)
	if err != nil {
		return nil, err
	}
	source := viewtest.Source(store, summary, 0)
	source.Path = "sample"
	return Open(source)
}

func load(t testing.TB, data []byte) view.Dump {
	t.Helper()
	d, err := tryLoad(data)
	testdata.Must(t, err)
	return d
}

func ls(t testing.TB, d view.Dump, path string) (listed []string) {
	t.Helper()
	for entry, err := range tree.List(t.Context(), viewtest.Find(t, d, path).Dir) {
		testdata.Must(t, err)
		listed = append(listed, entry.Name)
	}
	return listed
}

// frameFiles returns the values in a frame's directory.
func frameFiles(t testing.TB, d view.Dump, frame string) map[string]string {
	t.Helper()
	values := map[string]string{}
	for _, name := range ls(t, d, frame) {
		values[name] = strings.TrimSuffix(viewtest.Cat(t, d, frame+"/"+name), "\n")
	}
	return values
}

// rows returns each row of a table by column name, without comments.
func rows(table string) (all []map[string]string) {
	lines := strings.Split(strings.TrimSuffix(table, "\n"), "\n")
	columns := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		if strings.HasPrefix(line, "# ") {
			continue
		}
		row := map[string]string{}
		for i, cell := range strings.Split(line, "\t") {
			row[columns[i]] = cell
		}
		all = append(all, row)
	}
	return all
}

// checkViewsAgree wants each message once among the groups, and the same in the
// text and in its frame's directory.
func checkViewsAgree(t testing.TB, d view.Dump) {
	t.Helper()
	grouped, inText := map[string]map[string]string{}, map[string]map[string]string{}
	messages := 0
	for _, group := range ls(t, d, "groups") {
		for _, row := range rows(viewtest.Cat(t, d, "groups/"+group+"/messages.tsv")) {
			grouped[row["frame"]], messages = row, messages+1
		}
	}
	for _, row := range rows(viewtest.Content(t, d.Text().File)) {
		inText[row["frame"]] = row
		files := frameFiles(t, d, row["frame"])
		for name, value := range files {
			files[name] = plain.Escape(value)
		}
		files["frame"] = row["frame"]
		testdata.Same(t, "a frame's files", files, row)
	}
	testdata.Same(t, "the groups' messages", grouped, inText)
	testdata.Same(t, "rows among the groups", messages, len(inText))
	testdata.Same(t, "lines of dump.jsonl", strings.Count(viewtest.Cat(t, d, "dump.jsonl"), "\n"), messages)
}
