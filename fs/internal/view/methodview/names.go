// This file finds a method by a name that methods/ does not list: the name that a table prints, or
// a name without its package.

package methodview

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bgvfs/fs/internal/tree"
	"bgvfs/internal/graal/ir"
	"bgvfs/internal/graal/report"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
	"bgvfs/internal/text/java"
	"bgvfs/internal/text/nearest"
)

// aliases has the compilations that each name stands for. A name with its package comes first, as a
// class with no package may have the name of a class that has one.
type aliases struct{ whole, withoutPackage map[string][]*listed }

func (x *Index) findAliases() aliases {
	a := aliases{map[string][]*listed{}, map[string][]*listed{}}
	for _, m := range x.all {
		for name := range lists.Set(lists.Map([]string{m.Method, m.Name, dirName(m.Name)}, tightened)) {
			a.whole[name] = append(a.whole[name], m)
			if short, ok := strings.CutPrefix(name, packageOf(m.Name)); ok && !m.Unit.Guest {
				a.withoutPackage[short] = append(a.withoutPackage[short], m)
			}
		}
	}
	return a
}

// packageOf returns the package in the name of a Java method, with its last dot.
func packageOf(method string) string {
	class := java.Qualifier(method)
	return strings.TrimSuffix(class, java.WithoutPackage(class))
}

var packageOfParameter = regexp.MustCompile(`([(,])[^(,)]*\.`)

// tightened drops what differs between the spellings of parameters: their packages, and spaces.
func tightened(name string) string {
	return packageOfParameter.ReplaceAllString(strings.ReplaceAll(name, " ", ""), "$1")
}

// named returns the compilations that a name in methods/ stands for, in order.
func (x *Index) named(name string) ([]*listed, error) {
	if all := x.methods[name]; all != nil {
		return all, nil
	}
	all := x.aliases().whole[tightened(name)]
	if all == nil {
		all = x.aliases().withoutPackage[tightened(name)]
	}
	if len(all) == 0 || slices.ContainsFunc(all, func(m *listed) bool { return dirName(m.Name) != dirName(all[0].Name) }) {
		return nil, &tree.MissingError{Why: func() string { return x.whyMissing(name, all) }}
	}
	return all, nil
}

// Subject returns the run, with the paths that its report gives.
func (x *Index) Subject() report.Subject {
	return report.Subject{Run: x.Run, MethodDir: x.methodDir, CompilationDir: x.compilationDir}
}

// methodDir leaves out the package if the rest leads to the same compilations.
func (x *Index) methodDir(method string) string {
	name := dirName(method)
	if x.methods[name] == nil {
		return ""
	}
	short := strings.TrimPrefix(name, packageOf(method))
	if found, _ := x.named(short); slices.Equal(found, x.methods[name]) {
		name = short
	}
	return Name + "/" + name
}

func (x *Index) compilationDir(c *run.Compilation) string {
	m := lists.Find(x.methods[dirName(c.Name)], func(m *listed) bool { return m.Compilation == c })
	if m == nil || !m.IsDumped() {
		return ""
	}
	return x.methodDir(c.Name) + "/" + strconv.Itoa(m.number)
}

// whyMissing explains a name that fits no method, or fits those of several directories.
func (x *Index) whyMissing(name string, fitting []*listed) string {
	if len(fitting) > 0 {
		return "the name fits several methods: " + listOf(fitting)
	}
	if near := x.nearest(name); len(near) > 0 {
		return "no such method in the dumps; the nearest: " + listOf(near)
	}
	return "no such method in the dumps; compilations.tsv lists them"
}

// nearest returns the compilations whose class, own name or both are nearest to a name.
func (x *Index) nearest(name string) (found []*listed) {
	name, _, _ = strings.Cut(ir.WithoutRunDetails(name), "(")
	near := nearest.To(strings.TrimPrefix(name, packageOf(name)))
	byText := map[string][]*listed{}
	for _, m := range x.all {
		short := strings.TrimPrefix(m.Name, packageOf(m.Name))
		for _, text := range []string{short, dirName(short), java.Qualifier(short), java.WithoutPackage(short)} {
			near.Offer(text)
			byText[text] = append(byText[text], m)
		}
	}
	if len(near.Found) == 0 {
		return nil
	}
	for _, text := range near.Within(near.Found[0].Edits) {
		found = append(found, byText[text]...)
	}
	return found
}

func listOf(all []*listed) string {
	const most = 8
	methods := lists.Map(all, func(m *listed) string { return m.Method })
	slices.Sort(methods)
	if methods = slices.Compact(methods); len(methods) > most {
		methods = append(methods[:most], fmt.Sprintf("and %d more", len(methods)-most))
	}
	return strings.Join(methods, "; ")
}
