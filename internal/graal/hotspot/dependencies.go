// This file ties a broken dependency to the code that it ends. When a class is loaded, the VM logs
// a dependency_failed tag for each piece of code that assumed otherwise, without naming the code.
// It then logs make_not_entrant for all those pieces at once. So the cause of each is one of the
// dependencies of that batch, and nearly always they are all the same.

package hotspot

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// batchSeconds is how soon after a broken dependency its code must be made not entrant.
	batchSeconds = 0.05
	// maxAlternatives is the most dependencies that are named as the possible cause.
	maxAlternatives = 3
)

// brokenDependencies is the latest batch.
type brokenDependencies struct {
	texts   []string
	left    int // how many more pieces of code the batch can explain
	seconds float64
	isTaken bool // some code was made not entrant, so the next dependency starts a new batch
}

func (b *brokenDependencies) add(a attributes) {
	if a == nil {
		return
	}
	if b.isTaken || a.seconds() > b.seconds+batchSeconds {
		*b = brokenDependencies{}
	}
	b.left++
	b.seconds = a.seconds()
	subject := javaClass(a.text("ctxk"))
	if method := cmp.Or(a.text("x"), a.text("x0")); strings.Contains(method, " (") {
		subject = Method(method).Name()
	}
	text := strings.TrimSpace(a.text("type") + " " + subject)
	if witness, _, _ := strings.Cut(a.text("witness"), " "); witness != "" {
		text += ", broken by " + javaClass(witness)
	}
	if len(b.texts) <= maxAlternatives && !slices.Contains(b.texts, text) {
		b.texts = append(b.texts, text)
	}
}

// take returns the cause for a make_not_entrant tag, or "" if the batch does not explain the tag.
func (b *brokenDependencies) take(a attributes) string {
	reason := a.text("reason")
	if b.left == 0 || a.seconds() > b.seconds+batchSeconds || reason != "" && reason != "marked for deoptimization" {
		return ""
	}
	b.left--
	b.isTaken = true
	if len(b.texts) > maxAlternatives {
		return ""
	}
	return strings.Join(b.texts, " or ")
}
