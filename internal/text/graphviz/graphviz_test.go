package graphviz

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func needDot(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil && os.Getenv("CI") == "" {
		t.Skip("Graphviz is not installed")
	}
}

func labelled(text string) []byte {
	return append(AppendQuoted([]byte("digraph { a [label="), text), "] }"...)
}

// shown returns the lines of text in a picture, which must be well-formed.
func shown(t *testing.T, svg []byte) string {
	t.Helper()
	var lines []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return strings.Join(lines, "\n")
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "text" {
			lines = append(lines, "")
			err = decoder.DecodeElement(&lines[len(lines)-1], &start)
		}
		if err != nil {
			t.Fatalf("%v in\n%s", err, svg)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	needDot(t)
	for _, text := range []string{
		`"] b [label="x`, `ends in \`, `\N \G \l \n`, `<script>alert(1)</script>`, `&amp; &#65; &lt &`, `<<b>x</b>>`, "⇈ é 😀", "two\nlines", "]]> --> {a|b}",
	} {
		if got := shown(t, svgOf(t, labelled(text))); got != text {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
	if got, want := shown(t, svgOf(t, labelled("a\x00\x1b\xff\uffff"))), `a\x00\x1b\xff\xef\xbf\xbf`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongTextIsBrokenAndCut(t *testing.T) {
	needDot(t)
	for _, character := range []string{"&", "😀", `\`} {
		line := strings.Repeat(character, maxLine)
		want := strings.Repeat(line+"\n", maxText/maxLine-1) + line + "..."
		if got := shown(t, svgOf(t, labelled(strings.Repeat(character, 100_000)))); got != want {
			t.Errorf("many of %s are shown as %q", character, got)
		}
	}
}

func TestFormats(t *testing.T) {
	needDot(t)
	for format, magic := range map[string]string{"svg": "<?xml", "png": "\x89PNG", "pdf": "%PDF"} {
		if image, err := Render(t.Context(), labelled("a"), format); !bytes.HasPrefix(image, []byte(magic)) {
			t.Errorf("%s starts with %.8q (%v)", format, image, err)
		}
	}
	if _, err := Render(t.Context(), labelled("a"), "gif"); err == nil || !strings.Contains(err.Error(), "svg, png, pdf") {
		t.Errorf("got %v for gif", err)
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	needDot(t)
	if got := shown(t, svgOf(t, []byte("digraph { <"))); !strings.Contains(got, "dot failed") || !strings.Contains(got, "syntax error") {
		t.Errorf("bad DOT is shown as %q", got)
	}

	tangle := []byte("digraph {")
	for i := range 20_000 {
		tangle = fmt.Appendf(tangle, "%d -> %d\n", i%997, i*i%991)
	}
	if _, err := render(t.Context(), append(tangle, '}'), "svg", 20*time.Millisecond); !errors.Is(err, errTooSlow) {
		t.Errorf("got %v past the time limit", err)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Render(cancelled, labelled("a"), "svg"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v when cancelled", err)
	}
}

func TestMissingDot(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if got := shown(t, svgOf(t, labelled("a"))); got != errMissing.Error() {
		t.Errorf("got %q", got)
	}
}

// svgOf returns the picture, or one of why there is none.
func svgOf(t *testing.T, dot []byte) []byte {
	image, err := Render(t.Context(), dot, "svg")
	if err != nil {
		return MessageSVG(err.Error())
	}
	return image
}

func TestTooltipsStayText(t *testing.T) {
	needDot(t)
	for _, text := range []string{`\N \G \L \n \\ \\N \`, `&amp; &lt; &#65; &nosuch; & <b> "q"`, "two\nlines"} {
		dot := append(AppendTooltip([]byte("digraph { a [tooltip="), text), "] }"...)
		var svg struct {
			Link struct {
				Title string `xml:"title,attr"`
			} `xml:"g>g>g>a"`
		}
		if err := xml.Unmarshal(svgOf(t, dot), &svg); err != nil || svg.Link.Title != text {
			t.Errorf("%q is shown as %q (%v)", text, svg.Link.Title, err)
		}
	}
}
