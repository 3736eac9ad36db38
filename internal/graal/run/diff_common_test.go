package run

import (
	"slices"
	"testing"

	"bgvfs/internal/graal/compare"
	"bgvfs/internal/lists"
	"bgvfs/testdata"
)

func TestNoiseIsNoTrend(t *testing.T) {
	for name, c := range map[string]struct {
		a, b Share
		want Trend
	}{
		"a slower machine":          {Share{500, 1000}, Share{800, 1600}, Noise},
		"few samples":               {Share{2, 1000}, Share{12, 1000}, Noise},
		"a small part of very many": {Share{50_000, 100_000}, Share{55_000, 100_000}, Noise},
		"all of a much longer run":  {Share{950, 1000}, Share{2950, 3000}, More},
		"more":                      {Share{100, 1000}, Share{300, 1200}, More},
		"less":                      {Share{300, 1200}, Share{100, 1000}, Less},
	} {
		trend, _ := trendOf(c.a, c.b)
		testdata.Same(t, name, trend, c.want)
	}
}

func TestACauseComesBeforeTheCallsThatItCauses(t *testing.T) {
	calling := func(method string, samples int, targets ...string) Change {
		causes := lists.Map(targets, func(target string) compare.Cause {
			return compare.Cause{Kind: compare.Added, Target: target, Source: method}
		})
		return Change{Method: method, Cost: Cost{B: samples}, shareable: causes}
	}
	all := groupByCause([]Change{
		calling("p.A.hot()", 900, "p.A.search(java.lang.Object)", "p.A.chance()"),
		calling("p.A.warm()", 100, "p.A.search(java.lang.Object)"),
		calling("p.A.search(Object)", 16, "p.A.count()"),
		calling("p.A.cold()", 0, "p.A.count()", "p.A.count()", "p.A.chance()"),
	})
	weigh(all)
	slices.SortFunc(all, func(a, b *Common) int { return int(b.weight - a.weight) })
	testdata.Same(t, "order", lists.Map(all, func(c *Common) string { return c.Target }), []string{"p.A.count()", "p.A.search(java.lang.Object)", "p.A.chance()"})
	testdata.Same(t, "methods", lists.Map(all[0].Methods, func(c *Change) string { return c.Method }), []string{"p.A.search(Object)", "p.A.cold()"})
}

func TestFlagsMayDifferInTheRunsOwnPaths(t *testing.T) {
	flagsIn := func(dir, period string) []string {
		return []string{
			"-XX:LogFile=" + dir + "/hotspot.log", "-XX:FlightRecorderOptions=stackdepth=256,repository=" + dir, "-Xlog:gc:file=" + dir + "/gc.log:time",
			"-XX:StartFlightRecording=filename=" + dir + "/run.jfr,settings=" + dir + "/.record/events.jfc,period=" + period, "-Dapp=a,file=" + period,
		}
	}
	a := flagsIn("a", "10ms")
	testdata.Same(t, "other paths", flagsLacking(a, flagsIn("/b/c", "10ms")), nil)
	testdata.Same(t, "other settings", flagsLacking(a, flagsIn("b", "20ms")), []string{"-Dapp=<masked>", "-XX:StartFlightRecording=<masked>"})
}
