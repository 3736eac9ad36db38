package java

import "testing"

func TestTypeName(t *testing.T) {
	for descriptor, want := range map[string]string{
		"B": "byte", "C": "char", "D": "double", "F": "float", "I": "int", "J": "long", "S": "short", "V": "void", "Z": "boolean",

		"[[J":                   "long[][]",
		"Ljava/util/Map$Entry;": "java.util.Map$Entry",
		"[Ljava/lang/String;":   "java.lang.String[]",
		"Lp/A$$Lambda$1.0x08;":  "p.A$$Lambda$1/0x08",
		"LI;":                   "I",
	} {
		if got := TypeName(descriptor); got != want {
			t.Errorf("TypeName(%q) = %q, want %q", descriptor, got, want)
		}
	}
}

func TestTypeNameLeavesOtherNames(t *testing.T) {
	for _, name := range []string{"", "[", "[X", "L;", "List", "Ljava/lang/String", "int", "java.lang.String[]"} {
		if got := TypeName(name); got != name {
			t.Errorf("TypeName(%q) = %q", name, got)
		}
	}
}

func TestWithoutPackage(t *testing.T) {
	for class, want := range map[string]string{"java.util.Map$Entry": "Map$Entry", "Shop": "Shop", "": ""} {
		if got := WithoutPackage(class); got != want {
			t.Errorf("WithoutPackage(%q) = %q, want %q", class, got, want)
		}
	}
}

func TestBriefDropsTheAddressOfAHiddenClass(t *testing.T) {
	for class, want := range map[string]string{"p.A$$Lambda$14/0x00e0": "A$$Lambda$14", "p.A/0x1f[]": "A[]", "p.face": "face"} {
		if got := Brief(class); got != want {
			t.Errorf("Brief(%q) = %q, want %q", class, got, want)
		}
	}
}
