package graphviz

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
)

// timeLimit bounds one run of dot, whose layout can take hours.
const timeLimit = 30 * time.Second

var (
	formats = []string{"svg", "png", "pdf"}
	running = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))

	errMissing = errors.New("pictures need Graphviz's dot, which is not on PATH: install it (apt install graphviz)")
	errTooSlow = fmt.Errorf("dot did not lay the graph out within %v: draw less of it with bgvfs render --blocks, --loop ID or --around IDS", timeLimit)
)

// Render lays a DOT graph out with Graphviz. The format is svg, png or pdf.
func Render(ctx context.Context, dot []byte, format string) ([]byte, error) {
	return render(ctx, dot, format, timeLimit)
}

func render(ctx context.Context, dot []byte, format string, limit time.Duration) ([]byte, error) {
	if !slices.Contains(formats, format) {
		return nil, fmt.Errorf("cannot draw a picture as %q: use one of %s, dot, mmd, html", format, strings.Join(formats, ", "))
	}
	if err := running.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer running.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()

	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, "dot", "-T"+format)
	cmd.Stdin = bytes.NewReader(dot)
	cmd.Stderr = &complaints
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = endWithParent()
	runtime.LockOSThread() // dot is killed when this thread ends, so no other goroutine may use it
	defer runtime.UnlockOSThread()
	image, err := cmd.Output()
	switch {
	case err == nil:
		return image, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errMissing
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	complaint, _, _ := strings.Cut(strings.TrimSpace(complaints.String()), "\n")
	return nil, fmt.Errorf("dot failed (%w): %.200s", err, complaint)
}

// MessageSVG returns a picture of a line of text.
func MessageSVG(message string) []byte {
	const margin, characterWidth = 12, 9
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="40">`, 2*margin+characterWidth*len(message))
	fmt.Fprintf(&svg, `<rect width="100%%" height="100%%" fill="white"/><text x="%d" y="25" font-family="monospace" font-size="14">`, margin)
	_ = xml.EscapeText(&svg, []byte(message)) // a Buffer takes every write
	svg.WriteString("</text></svg>\n")
	return svg.Bytes()
}
