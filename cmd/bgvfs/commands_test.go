package main

import (
	"strings"
	"testing"
)

func (s *sandbox) exits(code int, script string) result {
	s.Helper()
	r := s.try(script)
	if r.code != code {
		s.Errorf("%s: want exit status %d, got %+v", script, code, r)
	}
	return r
}

func TestReadingWithNoMount(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.mentions(s.sh("bgvfs info $T/shop.bgv"), "graphs: 53")
	s.want("bgvfs info $T/xgboost | grep -c '^format: '", "6")
	s.want("bgvfs ls $T/shop.bgv", "info", "props", "graphs.tsv", "g000-39_Shop.checkout_int_,_int")
	s.want("bgvfs ls $T/shop.bgv 3/nodes/10/inputs --index idx; ls idx | wc -l", "merge", "values.0", "values.1", "1")
	s.want("bgvfs cat -- $T/shop.bgv 3/nodes/0/successors/next/label 3/nodes/0/label", "New Shop$Total", "Start")
	s.same("bgvfs cat $T/xgboost binary.ubj/trees/0.txt", "cp $T/xgboost/binary.ubj help; bgvfs cat help trees/0.txt")
	s.same("cp $T/run.mix capture; bgvfs cat capture dump.jsonl --format mix", "bgvfs convert $T/run.mix -")
	s.mentions(s.sh("bgvfs info capture"), "format: mix")
	s.refuses("bgvfs cat $T/shop.bgv 99/info", "99/info: no such path")
	s.refuses("bgvfs cat $T/shop.bgv 3", "is a directory")
	s.refuses("bgvfs ls", "usage: bgvfs ls SOURCE [PATH]")
	s.refuses("bgvfs frobnicate", `no command "frobnicate"`)
}

func TestSearchAndQuery(t *testing.T) {
	t.Parallel()
	s := mounted(t, "$T/shop.bgv $T/run.mix $T/truffle.bgv.gz")
	s.want("ls g/search/")
	s.want("ls -U g/search/class=NewInstance/title~parsing/", "0:shop.bgv:3:4-NewInstance", "0:shop.bgv:3:33-NewInstance")
	s.want("cat 'g/search/title=After%20parsing/instanceClass~Tot/0:shop.bgv:3:4-NewInstance/label'", "New Shop$Total")
	s.same("ls g/search/id~./ | wc -l", "grep -rvh '^#' g/text/*.bgv* --exclude props.txt | wc -l")
	s.same("cat g/search/dump=shop.bgv/class=If/*/label | wc -l", "grep -rP '^\\d+\\tIf\\t' g/text/shop.bgv | wc -l")
	s.fails("ls g/search/class=If/0:shop.bgv:3:4-NewInstance", "No such file")
	for _, malformed := range []string{"If", "=If", "'class~('", "class=If/label=5%"} {
		s.fails("ls g/search/"+malformed, "Invalid argument")
	}
	s.same("bgvfs query $T/shop.bgv class=If | cut -f2-", "cat g/text/shop.bgv/*/0*.txt | grep -P '^\\d+\\tIf\\t'")
	s.want("cd g/dumps; bgvfs query $T/shop.bgv title~parsing id=4 --json | jq -r '.path + \"/label\"' | xargs cat", "New Shop$Total")
	s.refuses("bgvfs query g/dumps/shop.bgv id=0", "within a bgvfs mount")
	s.exits(exitNo, "bgvfs query $T/shop.bgv class=Nothing")
	s.refuses("bgvfs query $T/shop.bgv If", "FIELD=VALUE")
}

func TestDiffAndRender(t *testing.T) {
	t.Parallel()
	needTools(t, "dot")
	s := mounted(t, "$T/shop.bgv $T/xgboost/binary.ubj")
	s.exits(0, "bgvfs diff $T/shop.bgv:3 g/dumps/shop.bgv/3")
	s.exits(0, "bgvfs diff $T/shop.bgv:0 $T/shop-slow.bgv.gz:0")
	s.mentions(s.exits(exitNo, "bgvfs diff g/dumps/shop.bgv/5/graph.bgv $T/shop-slow.bgv.gz:5").stdout, "discounted")
	s.refuses("bgvfs diff $T/shop.bgv:3 $T/shop.bgv:53", "no graph 53")
	s.refuses("bgvfs diff $T/shop.bgv $T/shop.bgv", "FILE:INDEX")

	s.same("bgvfs render $T/shop.bgv:3 -o -", "cat g/dumps/shop.bgv/3/graph.svg")
	s.same("bgvfs render g/dumps/shop.bgv/3 --around 4 -o -; bgvfs render g/dumps/shop.bgv/3/nodes/4 -o -", "cat g/dumps/shop.bgv/3/nodes/{4,4}/graph.svg")
	s.same("bgvfs render $T/xgboost/binary.ubj:1 -o -; bgvfs render g/dumps/binary.ubj/trees/1.txt -o -", "cat g/dumps/binary.ubj/trees/{1,1}.svg")
	s.want("for f in a.png a.pdf; do bgvfs render $T/shop.bgv:3 --all -o $f; head -c4 $f | tail -c3; done", "PNGPDF")
	s.refuses("bgvfs render $T/shop.bgv:3 --around 4,9999", "9999")
	s.refuses("bgvfs render $T/shop.bgv:3 -o a.bmp", "bmp")
	s.refuses("bgvfs=$(command -v bgvfs); PATH= $bgvfs render $T/shop.bgv:3", "Graphviz")
}

func TestConvert(t *testing.T) {
	t.Parallel()
	needTools(t, "jq")
	s := newSandbox(t)
	s.sh("bgvfs convert $T/shop.bgv a.json; jq . a.json | bgvfs convert - a.bgv.gz --bgv-version 8.0")
	s.mentions(s.sh("gzip -t a.bgv.gz; bgvfs info a.bgv.gz"), "version: 8.0", "nodes: 6270")
	s.sh("bgvfs convert a.bgv.gz - --bgv-version 7.0 | bgvfs convert - /dev/stdout --to json | cmp - a.json")
	s.sh("bgvfs convert <(cat $T/run.mix) - --format mix | bgvfs convert - - | cmp - $T/run.mix")
	s.sh("cp $T/xgboost/dart.json m.ubj; bgvfs convert m.ubj m.ubj; cmp m.ubj $T/xgboost/dart.ubj")

	s.want("echo before > m.ubj; bgvfs convert $T/run.mix /dev/stdout --to json >> m.ubj; head -1 m.ubj", "before")

	s.sh("rm a.bgv.gz m.ubj; head -c 300000 $T/shop.bgv > cut.bgv; cp a.json before.json")
	s.refuses("bgvfs convert cut.bgv a.json", "truncated at byte 300000", "--partial")
	s.refuses("echo '{' | bgvfs convert - x.bgv", "line ")
	s.refuses("bgvfs convert cut.bgv x.dat", "--to")
	s.refuses("bgvfs convert cut.bgv x.ubj", "cannot become")
	s.refuses("bgvfs convert a.json no/x.bgv", "cannot write no/x.bgv")
	s.want("cmp a.json before.json; ls", "a.json", "before.json", "cut.bgv")
	s.same("bgvfs convert cut.bgv - --partial | jq '.graphs | length'", "bgvfs info cut.bgv | sed -n 's/^graphs: //p'")
}

func TestCache(t *testing.T) {
	t.Parallel()
	s := mounted(t, "$T/shop.bgv")
	s.sh("cp $T/run.mix gone.mix; bgvfs info gone.mix; rm gone.mix; bgvfs info $T/run.mix; mkdir .cache/bgvfs/mine")
	const states = "bgvfs cache list | tail -n +2 | cut -f3 | sort"
	s.want(states, "idle", "in use", "stale")
	s.want("bgvfs cache clean --stale > /dev/null; "+states, "idle", "in use")
	s.want("bgvfs cache clean > /dev/null; "+states+"; ls .cache/bgvfs | wc -l; cat g/dumps/shop.bgv/3/nodes/0/label", "in use", "2", "Start")
}

func TestHelpManualAndCompletion(t *testing.T) {
	t.Parallel()
	needTools(t, "man", "zsh")
	s := newSandbox(t)
	s.mentions(s.sh("bgvfs --version"), "bgvfs version ")
	manual := s.sh("bgvfs man | MANWIDTH=200 man --warnings -l - 2>&1")
	if strings.Contains(manual, "warning: ") {
		t.Error(manual)
	}
	for _, command := range newApp().Commands {
		s.mentions(s.sh("bgvfs "+command.Name+" x --help"), "bgvfs "+command.Name+" ", command.Usage)
		s.mentions(manual, "bgvfs "+command.Name)
		for _, flag := range command.Flags {
			s.mentions(manual, "--"+flag.Names()[0])
		}
	}
	const complete = `set +e; source <(bgvfs completion bash); tab() { COMP_WORDS=(bgvfs "$@"); COMP_CWORD=$#; _bgvfs; echo "${COMPREPLY[*]}"; }; `
	s.want(complete+"tab mo; tab mount a.bgv --li; tab mount a; tab cache cl; tab cache clean --s", "mount", "--listen --listen-addr", "", "clean", "--stale")
	s.mentions(s.sh(`HOME=$PWD zsh -fc 'source <(bgvfs completion zsh); echo $_comps[bgvfs]'`), "_bgvfs")
	s.mentions(s.sh("bgvfs completion fish"), "-l watch")
}
