// This file parts what the compilers of several JVMs wrote into one directory, as Graal's DumpPath
// cannot name the process. Only a dump tells its JVM. The other files follow the dumps.

package record

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/graal/cfg"
	"bgvfs/internal/graal/run"
	"bgvfs/internal/lists"
)

var (
	// ending matches the extension, and the number that Graal adds to a name that is taken.
	ending   = regexp.MustCompile(`(?:_\d+)?\.(?:bgv|cfg)$`)
	idInName = regexp.MustCompile(`^\w+-(\d+)`)
	idInLog  = regexp.MustCompile(`"compilationId": *"(\d+)"`)
)

// dump is a .bgv file that has been moved to its JVM.
type dump struct {
	name string
	jvm  *jvm
}

func (r *recording) partDumps(all jvms) (err error) {
	byStem := map[string][]dump{}
	byID := map[string][]*jvm{}
	for _, path := range filesIn(r.path, ".bgv") {
		j, name := all[processOf(path)], filepath.Base(path)
		if j == nil {
			continue
		}
		err = errors.Join(err, os.Rename(path, j.file(name)))
		stem := ending.ReplaceAllString(name, "")
		byStem[stem] = append(byStem[stem], dump{name, j})
		if parts := idInName.FindStringSubmatch(name); parts != nil {
			byID[parts[1]] = lists.AppendNew(byID[parts[1]], j)
		}
	}
	installed := map[*jvm]map[string]bool{}
	for _, path := range filesIn(r.path, ".cfg") {
		// A JVM's first dump of a name has the phases, and a later one has Truffle's trees.
		dumps := lists.DistinctBy(byStem[ending.ReplaceAllString(filepath.Base(path), "")], func(d dump) *jvm { return d.jvm })
		if len(dumps) > 1 {
			address := addressIn(path)
			dumps = lists.Where(dumps, func(d dump) bool {
				if installed[d.jvm] == nil {
					installed[d.jvm] = d.jvm.installedCode()
				}
				return installed[d.jvm][address]
			})
		}
		if len(dumps) == 1 { // bgvfs pairs the two files by their names.
			err = errors.Join(err, os.Rename(path, dumps[0].jvm.file(strings.TrimSuffix(dumps[0].name, ".bgv")+".cfg")))
		}
	}
	if left := len(filesIn(r.path, ".bgv")) + len(filesIn(r.path, ".cfg")); left > 0 {
		r.Say(fmt.Sprintf("%d of the dumps and .cfg files do not tell which JVM wrote them, and stay in %s", left, r.Dir))
	}
	logs := filepath.Join(r.path, run.OptimizationFolder)
	for _, path := range filesIn(logs, "") {
		err = errors.Join(err, partOptimizationLog(path, byID))
	}
	_ = os.Remove(logs) // It is missing if no JVM had Graal.
	return err
}

// processOf returns the process that wrote a dump, or "" if the dump is cut before it says so.
func processOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	first, _ := bgv.NewDecoder(file).Next()
	return first.Document.Text("vm.uuid")
}

// addressIn returns where the code in a .cfg file was installed, as HotSpot's log writes it.
func addressIn(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, c := range cfg.Scan(file) {
		if c.Start != 0 {
			return fmt.Sprintf("0x%016x", c.Start)
		}
	}
	return ""
}

var entryOfCode = regexp.MustCompile(`<nmethod [^>]* entry='(\w+)'`)

// installedCode returns the addresses at which the JVM has installed code.
func (j *jvm) installedCode() map[string]bool {
	addresses := map[string]bool{}
	for _, path := range j.logs {
		log, _ := os.ReadFile(path)
		for line := range bytes.Lines(log) {
			if parts := entryOfCode.FindSubmatch(line); parts != nil {
				addresses[string(parts[1])] = true
			}
		}
	}
	return addresses
}

// partOptimizationLog gives each line to every JVM that has dumped a compilation with its id. Of
// several lines with one id, bgvfs takes one that agrees with the dump.
func partOptimizationLog(path string, byID map[string][]*jvm) error {
	log, err := os.Open(path)
	if err != nil {
		return err
	}
	defer log.Close()
	name := filepath.Join(run.OptimizationFolder, filepath.Base(path))
	err = deal(log, func(line []byte) []string {
		if parts := idInLog.FindSubmatch(line); parts != nil {
			return lists.Map(byID[string(parts[1])], func(j *jvm) string { return j.file(name) })
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.Remove(path)
}
