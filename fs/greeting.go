package fs

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"bgvfs/internal/format"
	"bgvfs/internal/plain"
)

// quickWalk is about how many entries grep gets through in a few seconds.
const quickWalk = 150_000

// Greeting returns a few lines that say what is mounted, and give a first command to try.
func (m *Mounted) Greeting() string {
	dumps := m.dumps.library.Dumps()
	var entries int64
	hasGraphs := len(dumps) == 0
	for _, dump := range dumps {
		entries += dump.View.Overview().Entries
		hasGraphs = hasGraphs || dump.Format == format.BGV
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
	if entries > quickWalk {
		example := "PATTERN"
		if hasGraphs {
			example = "NewInstance"
		}
		lines = append(lines, fmt.Sprintf("dumps/ has about %s entries, too many to walk quickly: use bgvfs grep, or grep text/.", humanize.Comma(entries/10_000*10_000)))
		lines = append(lines, "Try:  bgvfs grep "+example+" "+point+"/dumps/")
	}
	if hasGraphs {
		lines = append(lines, "Try:  grep -r NewInstance "+point+"/text/")
	} else {
		lines = append(lines, "Try:  cat "+point+"/dumps/"+dumps[0].Name+"/info")
	}
	lines = append(lines, "More: cat "+point+"/README")
	return strings.Join(lines, "\n") + "\n"
}

var plainWord = regexp.MustCompile(`^[\pL\pN/._+,@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
