package methodview

import (
	"strings"
	"testing"

	"bgvfs/testdata"
)

func TestAGuestFunctionDoesNotTakeTheNameOfAt(t *testing.T) {
	testdata.Same(t, "the guest function", dirName("at"), "_at")
	testdata.Same(t, "the Java method", dirName("List.at"), "List.at")
}

func TestDirName(t *testing.T) {
	long := strings.Repeat("a", 100)
	for method, want := range map[string]string{
		"java.util.HashMap.putVal": "java.util.HashMap.putVal",
		"Shop$Total.<init>":        "Shop_Total._init",
		"A.हिंदी":                  "A.हिंदी",
		"root total":               "root_total",
		long + "Node.execute":      long + ".execute",
		"":                         "_",
		"..":                       "_..",
		"-":                        "_-",
		"a/b":                      "a_b",
	} {
		testdata.Same(t, method, dirName(method), want)
	}
}
