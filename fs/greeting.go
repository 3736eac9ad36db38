package fs

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"bgvfs/internal/text/plain"
)

// quickWalk is about how many entries grep gets through in a few seconds.
const quickWalk = 150_000

// Greeting returns a few lines that say what is mounted, and give a first command to try.
func (m *Mounted) Greeting() string {
	dumps := m.dumps.library.Dumps()
	var entries int64
	samples := examples(dumps)
	for _, dump := range dumps {
		entries += dump.View.Overview().Entries
	}
	what := english.Plural(len(dumps), "dump", "")
	if len(dumps) == 1 {
		what = fmt.Sprintf("%s (%s)", dumps[0].Name, dumps[0].View.Overview().Contents)
	}
	point := shellWord(plain.Printable(m.point))
	lines := []string{fmt.Sprintf("Mounted %s on %s.", what, point)}
	if m.listener != nil {
		lines = append(lines, fmt.Sprintf("Listening on %s for a compiler with PrintGraph=Network.", m.listener.Addr()))
	}
	for _, sample := range samples {
		lines = append(lines, "Try:  "+sample.firstCommand(point))
	}
	if entries > quickWalk {
		pattern := "PATTERN"
		if samples[0].topic == aboutGraphs {
			pattern = "NewInstance"
		}
		lines = append(lines, fmt.Sprintf("dumps/ has about %s entries, too many to walk quickly: use bgvfs grep, or grep text/.", humanize.Comma(entries/10_000*10_000)))
		lines = append(lines, "Try:  bgvfs grep "+pattern+" "+point+"/dumps/")
	}
	lines = append(lines, "More: cat "+point+"/README")
	return strings.Join(lines, "\n") + "\n"
}

func (e example) firstCommand(point string) string {
	dump := point + "/dumps/" + e.name
	switch e.topic {
	case aboutGraphs:
		return "ls " + point + "/methods/"
	case aboutCode:
		return "cat " + dump + "/info"
	case aboutLog:
		return "head " + point + "/compilations.tsv"
	case aboutModel:
		return "head " + dump + "/nodes.tsv"
	case aboutCapture:
		return "cat " + dump + "/weights.tsv"
	}
	return "head " + point + "/text/" + e.name + ".txt"
}

var plainWord = regexp.MustCompile(`^[\pL\pN/._+,@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
