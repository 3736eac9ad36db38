package fs

import (
	"context"
	"embed"
	"strings"

	"bgvfs/fs/internal/library"
	"bgvfs/internal/format"
)

//go:embed readme
var readmeParts embed.FS

// topic is a kind of dump, by the name of its part of the README.
type topic string

const (
	aboutGraphs   topic = "graphs"
	aboutCode     topic = "code"
	aboutLog      topic = "log"
	aboutModel    topic = "model"
	aboutDocument topic = "document"
	aboutCapture  topic = "capture"
)

func topicOf(dump *library.Dump) topic {
	switch dump.Format {
	case format.BGV:
		return aboutGraphs
	case format.CFG:
		return aboutCode
	case format.Log:
		return aboutLog
	case format.MIX:
		return aboutCapture
	}
	if dump.View.Overview().IsModel {
		return aboutModel
	}
	return aboutDocument
}

// example is a dump that stands for its topic.
type example struct {
	topic topic
	name  string // as a word of the shell
}

// examples returns the first dump of each topic. An empty mount gets the example for
// graphs, as it is probably waiting for a compiler.
func examples(dumps []*library.Dump) (found []example) {
	if len(dumps) == 0 {
		return []example{{aboutGraphs, "NAME"}}
	}
	first := map[topic]string{}
	for _, dump := range dumps {
		if t := topicOf(dump); first[t] == "" {
			first[t] = dump.Name
		}
	}
	for _, t := range []topic{aboutGraphs, aboutCode, aboutLog, aboutModel, aboutDocument, aboutCapture} {
		if first[t] != "" {
			found = append(found, example{t, shellWord(first[t])})
		}
	}
	return found
}

// readme returns the mount's README, which has commands to try for what is mounted now.
func (m *Mounted) readme(context.Context) ([]byte, error) {
	text, err := readmeParts.ReadFile("readme/tree.txt")
	if err != nil {
		return nil, err
	}
	for _, e := range examples(m.dumps.library.Dumps()) {
		part, err := readmeParts.ReadFile("readme/" + string(e.topic) + ".txt")
		if err != nil {
			return nil, err
		}
		text = append(text, '\n')
		text = append(text, strings.ReplaceAll(string(part), "/NAME", "/"+e.name)...)
	}
	return append(text, "\nEnd the mount with: bgvfs unmount MOUNTPOINT\n"...), nil
}
