package drawing

import (
	"regexp"
	"testing"

	"bgvfs/internal/graal/graaltest"
	"bgvfs/testdata"
)

var controlLabel = regexp.MustCompile(`weight=8.* label=" (.*)"\]`)

func controlLabels(dot string) (all []string) {
	for _, match := range controlLabel.FindAllStringSubmatch(dot, -1) {
		all = append(all, match[1])
	}
	return all
}

func TestSwitchEdgesSayTheirKeys(t *testing.T) {
	for props, want := range map[string][]string{
		`"keys": {"ints": [3, 404, 500]}, "keySuccessors": {"ints": [1, 0, 1, 1]}`:                     {"404", "3, 500, default"},
		`"keys": {"ints": [1, 2, 3, 4, 5, 6, 7]}, "keySuccessors": {"ints": [0, 1, 1, 1, 1, 1, 1, 1]}`: {"1", "2, 3, 4, (3 more), default"},
		`"keys": ["java.lang.String"], "keySuccessors": {"ints": [0, 1]}`:                              {"String", "default"},
		``: {"successors[0]", "successors[1]"},
	} {
		g := graaltest.Parse(t,
			`{"id": 0, "class": "SwitchNode", "props": {`+props+`}, "successors": {"successors": [1, 2]}}`,
			`{"id": 1, "class": "ReturnNode"}`,
			`{"id": 2, "class": "ReturnNode"}`)
		graaltest.Want(t, controlLabels(draw(t, g, Options{})), want...)
	}
}

func TestRealSwitch(t *testing.T) {
	g := graaltest.Load(t, testdata.Cases(t, "graal/switch.bgv.gz")[0])[0]
	graaltest.Want(t, controlLabels(draw(t, g, Options{All: true}))[:5], "0", "1", "2", "404", "default")
}
