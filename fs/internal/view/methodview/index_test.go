package methodview

import (
	"testing"

	"bgvfs/testdata"
)

func TestAGuestFunctionDoesNotTakeTheNameOfAt(t *testing.T) {
	testdata.Same(t, "the guest function", dirName("at"), "_at")
	testdata.Same(t, "the Java method", dirName("List.at"), "List.at")
}
