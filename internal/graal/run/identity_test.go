package run_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/internal/graal/hotspot"
	"bgvfs/internal/graal/inlining"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/graal/run/runtest"
	"bgvfs/internal/graal/textlog"
	"bgvfs/testdata"
)

// unit describes a compilation. What is empty is missing from its dump.
type unit struct {
	title string
	// result is the type that a Java method returns, and callee is what it calls.
	result, callee string
	// trees are the ASTs that come with a guest function, each as its name and where it starts.
	trees    [][2]string
	constant int
}

func (u unit) source(t *testing.T, process string, id int) *run.Source {
	t.Helper()
	nodes := fmt.Sprintf(`{"id": 0, "class": "ReturnNode", "inputs": {"result": 1}},
		{"id": 1, "class": "ConstantNode", "props": {"rawvalue": "%d"}}`, cmp.Or(u.constant, id))
	if u.result != "" {
		class, _, _ := strings.Cut(u.title, ".")
		nodes += fmt.Sprintf(`, {"id": 2, "class": "FrameState", "props": {"code":
			{"method": {"class": %q, "name": "f", "params": [], "returns": %q}}}}`, class, u.result)
	}
	if u.callee != "" {
		nodes += fmt.Sprintf(`, {"id": 3, "class": "InvokeNode", "props": {"targetMethod": %q}}`, u.callee)
	}
	graphs := fmt.Sprintf(`{"title": "After low tier", "group": 0, "nodes": [%s]}`, nodes)
	for _, tree := range u.trees {
		graphs += fmt.Sprintf(`, {"title": %q, "group": 0, "nodes": [{"id": 0, "class": "Root",
			"props": {"label": "Root", "sourceSection": "SourceSection(source=a.js [%s - 9:1], index=1)"}}]}`, tree[0], tree[1])
	}
	return runtest.SourceOfJSON(t, fmt.Sprintf("%s/HotSpotCompilation-%d[f].bgv", process, id),
		fmt.Sprintf(`{"document": {"props": {"vm.uuid": %q}}, "groups": [{"name": %q}], "graphs": [%s]}`, process, u.title, graphs))
}

// vmOf returns the compilations of a VM, whose ids count from 1.
func vmOf(t *testing.T, process string, units []unit, files ...*run.File) []*run.Compilation {
	t.Helper()
	var sources []*run.Source
	for i, u := range units {
		sources = append(sources, u.source(t, process, i+1))
	}
	return runtest.Of(t, sources, files...).Compilations
}

const guest = "TruffleIR::f()"

func guestAt(start string) unit { return unit{title: guest, trees: [][2]string{{"f", start}}} }

func lambda(number int, callee string) unit {
	return unit{title: fmt.Sprintf("A$$Lambda$%d.f()", number), result: "V", callee: callee}
}

func (u unit) returning(constant int) unit {
	u.constant = constant
	return u
}

var (
	plain  = unit{title: "A.f()", result: "I"}
	bridge = unit{title: "A.f()", result: "Ljava/lang/Object;"}
)

func TestMethodsOfOneNameAreNotRecompilations(t *testing.T) {
	overloads := runtest.File("hotspot.log", hotspot.Kind, `<hotspot_log process='77'><tty>
<nmethod compile_id='1' compiler='jvmci' method='A f (Ljava/util/Date;)V'/>
<nmethod compile_id='2' compiler='jvmci' method='A f (Ljava/sql/Date;)V'/>
<nmethod compile_id='3' compiler='jvmci' method='A f (Ljava/util/Date;)V'/>`)
	cutOff := runtest.File("hotspot.log", hotspot.Kind, `<hotspot_log process='77'><tty>
<nmethod compile_id='1' compiler='jvmci' method='A f ()I'/>
<nmethod compile_id='2' compiler='jvmci' method='A f ()Ljava/lang/Object;'/>`)
	targets := runtest.File("engine.log", textlog.TraceKind, `[engine] opt done id=7 f |IR 2/ 2|Src n/a
[engine] opt done id=8 f |IR 2/ 2|Src n/a
[engine] opt done id=7 f |IR 2/ 2|Src n/a
`)
	hashed := unit{title: "TruffleIR::<bytecode_f_at_16d7374a>()"}
	withInlined := unit{title: guest, trees: [][2]string{{"g", "6:1"}, {"f", "2:1"}}}
	for name, c := range map[string]struct {
		units []unit
		files []*run.File
	}{
		"a bridge":              {units: []unit{plain, bridge, plain}},
		"a log that is cut off": {[]unit{plain, bridge, plain}, []*run.File{cutOff}},
		"overloads":             {[]unit{{title: "A.f(Date)"}, {title: "A.f(Date)"}, {title: "A.f(Date)"}}, []*run.File{overloads}},
		"lambdas":               {units: []unit{lambda(1, ""), lambda(2, ""), lambda(1, "")}},
		"hashes":                {units: []unit{hashed, {title: "TruffleIR::<bytecode_f_at_26d7374b>()"}, hashed}},
		"sources":               {units: []unit{guestAt("2:1"), guestAt("6:1"), withInlined}},
		"call targets":          {[]unit{{title: guest}, {title: guest}, {title: guest}}, []*run.File{targets}},
	} {
		all := vmOf(t, "77", c.units, c.files...)
		testdata.Same(t, name+" share a name", all[0].Method, all[1].Method)
		testdata.Same(t, name+": nth", []int{all[0].Nth, all[1].Nth, all[2].Nth}, []int{1, 1, 2})
		story, err := run.StoryOf(t.Context(), all)
		testdata.Must(t, err)
		var compared [][2]int
		for _, row := range story {
			if change, ok := row.Event.(run.Recompiled); ok {
				compared = append(compared, [2]int{change.Since, row.Number})
			}
		}
		testdata.Same(t, name+": compared", compared, [][2]int{{1, 3}})
	}
}

func TestACompilationThatTellsLessGoesWithItsOnlyNamesake(t *testing.T) {
	testdata.Same(t, "nth", vmOf(t, "77", []unit{guestAt("2:1"), {title: guest}})[1].Nth, 2)
	testdata.Same(t, "nth with two namesakes", vmOf(t, "77", []unit{guestAt("2:1"), guestAt("6:1"), {title: guest}})[2].Nth, 1)
}

func TestAStorySaysWhichNamesakeWasCompiled(t *testing.T) {
	story, err := run.StoryOf(t.Context(), vmOf(t, "77", []unit{guestAt("2:5"), guestAt("6:5")}))
	testdata.Must(t, err)
	graaltest.Want(t, graaltest.Rows(story.Text(), "compiled"),
		"compiled | 1 | done | - | id=1 | nodes=2 | calls=0 | allocs=0 | which=a.js:2:5",
		"compiled | 2 | done | - | id=2 | nodes=2 | calls=0 | allocs=0 | which=a.js:6:5")
}

func TestALogIsJoinedWhateverAMethodIsCalled(t *testing.T) {
	for logged, title := range map[string]string{`A gr\u00f6\u00dfe ()V`: "A.größe()", "A adds (two) ()V": "A.adds (two)()"} {
		log := runtest.File("hotspot.log", hotspot.Kind, "<hotspot_log process='77'><nmethod compile_id='1' compiler='jvmci' method='"+logged+"'/>")
		vmOf(t, "77", []unit{{title: title}}, log)
		testdata.Same(t, title, log.State(), "joined")
	}
}

func TestTwoRunsPairOnlyWhatIsOneMethod(t *testing.T) {
	for name, c := range map[string]struct {
		a, b []unit
		// want has the ids of each changed pair, and then how many are the same, only in A and only in B.
		want string
	}{
		"a bridge in another order": {[]unit{plain.returning(5), bridge.returning(6)}, []unit{bridge.returning(7), plain.returning(8)}, "1>2 2>1 0 0 0"},
		"swapped graphs":            {[]unit{plain.returning(5), bridge.returning(6)}, []unit{plain.returning(6), bridge.returning(5)}, "1>1 2>2 0 0 0"},
		"a method and its bridge":   {[]unit{plain.returning(5)}, []unit{bridge.returning(6)}, "0 1 1"},
		"no descriptor":             {[]unit{plain.returning(5)}, []unit{{title: "A.f()"}}, "1>1 0 0 0"},
		"renumbered lambdas": {
			[]unit{lambda(1, "A.x()").returning(5), lambda(2, "A.y()").returning(6)},
			[]unit{lambda(1, "A.y()").returning(7), lambda(2, "A.x()").returning(5)}, "2>1 1 0 0",
		},
		"other lambdas":   {[]unit{lambda(1, "A.x()")}, []unit{lambda(1, "A.y()")}, "0 1 1"},
		"unknown lambdas": {[]unit{lambda(1, "").returning(5), lambda(2, "").returning(6)}, []unit{lambda(3, "").returning(5), lambda(4, "").returning(7)}, "1 1 1"},
		"guest namesakes": {[]unit{guestAt("2:1").returning(5), guestAt("6:1").returning(6)}, []unit{guestAt("2:1").returning(7)}, "1>1 0 1 0"},
		"a moved guest":   {[]unit{guestAt("2:1").returning(5)}, []unit{guestAt("3:1").returning(7)}, "1>1 0 0 0"},
	} {
		a := vmOf(t, "77", c.a)
		b := vmOf(t, "78", c.b)
		result, err := run.Compare(t.Context(), a, b, false, inlining.Refusals)
		testdata.Must(t, err)
		ids := map[*run.Source]string{}
		for _, each := range append(a, b...) {
			ids[each.Last().Source] = each.ID
		}
		got := ""
		for _, change := range result.Changed {
			got += ids[change.Last.A.Source] + ">" + ids[change.Last.B.Source] + " "
		}
		testdata.Same(t, name, got+fmt.Sprint(result.Same, len(result.OnlyA), len(result.OnlyB)), c.want)
	}
}
