package run

import (
	"context"
	"regexp"
	"slices"
)

// namesOutput matches the VM arguments that only say where dumps or logs go. Two runs always
// differ in those.
var namesOutput = regexp.MustCompile(`^(-D(jdk\.)?graal\.|-XX:|-Dpolyglot\.|--)(DumpPath|LogFile|OptimizationLogPath|ErrorFile|log\.file)=`)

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

// flagsOf returns the arguments of all the VMs of a run, sorted.
func flagsOf(ctx context.Context, all []*Compilation) (flags []string, err error) {
	var previous []string
	for _, c := range all {
		own, err := c.Flags(ctx)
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

func flagsLacking(flags, others []string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		_, isShared := slices.BinarySearch(others, flag)
		return isShared || namesOutput.MatchString(flag)
	})
}
