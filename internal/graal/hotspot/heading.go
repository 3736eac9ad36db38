// This file reads only the header of a log, and tells from the VM's options why it left no dumps.

package hotspot

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/graal/run"
)

var errNoProcess = errors.New("no <hotspot_log> element names a process")

func peek(content io.Reader) (run.Heading, error) {
	r := newReader(maxKept)
	r.isPeeking = true
	r.ReadOn(content)
	if r.log.Process == "" {
		return run.Heading{}, errNoProcess
	}
	o := options(commandline.Split(r.log.Arguments))
	if o.has("-XX:+LogVMOutput") && !o.has("-XX:+LogCompilation") {
		return run.Heading{}, errors.New("it is the log of -XX:+LogVMOutput, which tells of no compilation: add -XX:+LogCompilation")
	}
	heading := run.Heading{Release: r.log.Release, Arguments: r.log.Arguments}
	heading.WhyNoDumps, heading.IsMistake = o.whyNoDumps(r.log.Release)
	return heading, nil
}

// options are the arguments of a VM.
type options []string

func (o options) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(o, flag) })
}

// value returns what follows a prefix in the last option that has it, or "".
func (o options) value(prefix string) string {
	for _, option := range slices.Backward(o) {
		if value, ok := strings.CutPrefix(option, prefix); ok {
			return value
		}
	}
	return ""
}

const (
	oldPrefix = "-Dgraal."
	newPrefix = "-Djdk.graal."
	// lastWithOldPrefix is the last JDK whose Graal ignores the new prefix. Later ones take both.
	lastWithOldPrefix = 21
)

// javaVersion matches the start of a release, as in "17.0.7+4-jvmci-23.0-b10" or, for JDK 8, "25.302-b06".
var javaVersion = regexp.MustCompile(`^(?:25\.\d+-b|(\d+))`)

func (o options) whyNoDumps(release string) (why string, isMistake bool) {
	prefix := newPrefix
	if parts := javaVersion.FindStringSubmatch(release); parts != nil {
		if version, _ := strconv.Atoi(parts[1]); version <= lastWithOldPrefix {
			prefix = oldPrefix
		}
	}
	graal := func(name string) string { return cmp.Or(o.value(prefix+name+"="), o.value(oldPrefix+name+"=")) }
	isAsked := o.value(oldPrefix+"Dump=") != "" || o.value(newPrefix+"Dump=") != ""
	hasGraal := o.has("-XX:+EnableJVMCIProduct", "-XX:+EnableJVMCI", "-XX:+UseJVMCICompiler", "-XX:+UseGraalJIT")
	switch {
	case !hasGraal:
		return "the VM compiled with C2, which writes no BGV; for graphs, run the program on GraalVM", isAsked
	case !isAsked:
		return "the VM was not asked for any: add " + prefix + "Dump=:1", false
	case graal("Dump") == "":
		return "release " + release + " ignores " + newPrefix + "* in silence: write " + oldPrefix + "* instead", true
	case graal("PrintGraph") != "" && !strings.EqualFold(graal("PrintGraph"), "File"):
		return "PrintGraph is " + graal("PrintGraph") + ": run with " + prefix + "PrintGraph=File", false
	case o.has("-XX:-UseJVMCICompiler", "-XX:-UseGraalJIT") && !strings.Contains(graal("Dump"), "Truffle"):
		return "an option turned Graal off, and only Graal writes BGV: drop -XX:-UseJVMCICompiler or -XX:-UseGraalJIT", false
	}
	why = "Graal writes them into " + cmp.Or(graal("DumpPath"), "graal_dumps/") + ": keep the log in that folder, or give it with --with"
	if filter := graal("MethodFilter"); filter != "" {
		return why + "; if there are none, it compiled no method that MethodFilter=" + filter + " matches", false
	}
	return why + "; if there are none, it compiled nothing that Dump=" + graal("Dump") + " covers", false
}
