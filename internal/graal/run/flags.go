package run

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"bgvfs/internal/graal/commandline"
	"bgvfs/internal/lists"
)

// Flags returns the arguments of the compilation's VM, with all that may be secret masked.
func (c *Compilation) Flags(ctx context.Context) ([]string, error) {
	flags, err := c.unmaskedFlags(ctx)
	return commandline.Mask(flags), err
}

// unmaskedFlags returns the arguments of the VM that made the compilation, or nil if neither the dump nor
// HotSpot's log has them. The dump lacks them whenever the compiler ran as a native library (libgraal).
func (c *Compilation) unmaskedFlags(ctx context.Context) ([]string, error) {
	joined, err := c.groupText(ctx, commandline.ArgumentsKey)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Graphs[0].Source.Path, err)
	}
	if flags := commandline.Split(joined); flags != nil {
		return flags, nil
	}
	return commandline.Split(c.VM.Arguments), nil
}

// Two runs always differ in where their dumps, logs and profiles go. namesOutput matches the VM arguments
// that say only that, and outputPath such a path within a longer argument. bgvfs record also keeps JFR's settings in the run.
var (
	namesOutput = regexp.MustCompile(`^(-D(jdk\.)?graal\.|-XX:|-Dpolyglot\.|--)(DumpPath|LogFile|OptimizationLogPath|ErrorFile|HeapDumpPath|ReplayDataFile|log\.file)=|^-Xloggc:`)
	outputPath  = regexp.MustCompile(`([=,:](?:filename|repository|file)=)[^,:]*|(,settings=)[^,]*/\.record/events\.jfc`)
	mayHoldPath = regexp.MustCompile(`^(-XX:StartFlightRecording|-XX:FlightRecorderOptions|-agentpath:|-Xlog:)`)
)

// withoutOwnPaths returns the arguments as they are compared.
func withoutOwnPaths(flags []string) []string {
	return lists.Map(lists.Without(flags, namesOutput.MatchString), func(flag string) string {
		if mayHoldPath.MatchString(flag) {
			return outputPath.ReplaceAllString(flag, "${1}${2}PATH")
		}
		return flag
	})
}

// compareFlags finds the VM arguments that only one run has. It finds none if the dumps of a run
// do not tell its arguments.
func (r *Result) compareFlags(ctx context.Context, a, b []*Compilation) error {
	inA, err := flagsOf(ctx, a)
	if err != nil {
		return err
	}
	inB, err := flagsOf(ctx, b)
	if err != nil || len(inA) == 0 || len(inB) == 0 {
		return err
	}
	r.FlagsA = flagsLacking(inA, inB)
	r.FlagsB = flagsLacking(inB, inA)
	return nil
}

// flagsOf returns the arguments of all the VMs of a run, unmasked and sorted.
func flagsOf(ctx context.Context, all []*Compilation) (flags []string, err error) {
	var previous []string
	for _, c := range all {
		own, err := c.unmaskedFlags(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.Equal(own, previous) {
			flags = append(flags, own...)
		}
		previous = own
	}
	slices.Sort(flags)
	return slices.Compact(flags), nil
}

// flagsLacking returns the flags that the other run lacks. It masks them only after comparing
// them, so that a masked value that differs still gets a row. A value that a cut has masked is
// not known to differ from any other.
func flagsLacking(flags, others []string) (lacking []string) {
	flags = withoutOwnPaths(flags)
	others = slices.Sorted(slices.Values(withoutOwnPaths(others)))
	maskedOthers := commandline.Mask(others)
	slices.Sort(maskedOthers)
	for i, masked := range commandline.Mask(flags) {
		isShared := hasFlag(others, flags[i])
		isCutOnOneSide := hasFlag(others, masked) || hasFlag(maskedOthers, flags[i])
		if !isShared && !isCutOnOneSide {
			lacking = append(lacking, masked)
		}
	}
	slices.Sort(lacking) // The order of the unmasked flags would tell something of their text.
	return slices.Compact(lacking)
}

func hasFlag(sorted []string, flag string) bool {
	_, found := slices.BinarySearch(sorted, flag)
	return found
}
