// This file finds the JVMs that ran, and gives their logs and profiles their final names.

package record

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"bgvfs/internal/source/jfr"
)

// jvm has the paths of what one process wrote. A process id can recur, so each may be several.
type jvm struct {
	process                        string
	logs, recordings, repositories []string
	dir                            string // where its files belong
}

// jvms are by their process.
type jvms map[string]*jvm

func (all jvms) of(process string) *jvm {
	if all[process] == nil {
		all[process] = &jvm{process: process}
	}
	return all[process]
}

func (j *jvm) file(name string) string { return filepath.Join(j.dir, name) }

var (
	logName        = regexp.MustCompile(`^hotspot-pid(\d+)-.*\.log$`)
	recordingName  = regexp.MustCompile(`^hotspot-pid-(\d+)-.*\.jfr$`)
	repositoryName = regexp.MustCompile(`^\d{4}(?:_\d\d){5}_(\d+)(?:_\d+)?$`)
)

func findJVMs(dir string) jvms {
	all := jvms{}
	for _, path := range filesIn(dir, "") {
		name := filepath.Base(path)
		if parts := logName.FindStringSubmatch(name); parts != nil {
			all.of(parts[1]).logs = append(all.of(parts[1]).logs, path)
		} else if parts := recordingName.FindStringSubmatch(name); parts != nil {
			all.of(parts[1]).recordings = append(all.of(parts[1]).recordings, path)
		} else if parts := repositoryName.FindStringSubmatch(name); parts != nil {
			all.of(parts[1]).repositories = append(all.of(parts[1]).repositories, path)
		}
	}
	return all
}

// isRunning asks for the repository too, which JFR removes at a normal exit, because the id may be another process's by now.
func (j *jvm) isRunning() bool {
	id, _ := strconv.Atoi(j.process)
	return syscall.Kill(id, 0) == nil && (len(j.repositories) > 0 || !j.hasEndedLog())
}

func (j *jvm) hasEndedLog() bool {
	if len(j.logs) == 0 {
		return true
	}
	log, err := os.Open(j.logs[len(j.logs)-1])
	if err != nil {
		return true
	}
	defer log.Close()
	const end = "</hotspot_log>\n"
	_, _ = log.Seek(-int64(len(end)), io.SeekEnd) // A shorter file is read from its start.
	tail, _ := io.ReadAll(log)
	return string(tail) == end
}

// patience is how long a JVM may take to exit after the command. Ctrl-C ends a script before its JVM.
const patience = 5 * time.Second

func awaitJVMs(dir string) (all jvms, running map[string]bool) {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		running = map[string]bool{}
		for process, j := range findJVMs(dir) {
			if j.isRunning() {
				running[process] = true
			}
		}
		if len(running) == 0 || time.Now().After(deadline) {
			return findJVMs(dir), running // A JVM may have written its recording since it was listed.
		}
	}
}

// collect puts the files in order once the command has ended. It goes on after an error.
func (r *recording) collect(commandProcess int) (hasJVMs bool, err error) {
	all, running := awaitJVMs(r.path)
	r.perf.stop()
	for process, j := range all {
		j.dir = r.path
		if len(all) > 1 {
			j.dir = filepath.Join(r.path, process)
		}
		err = errors.Join(err, os.MkdirAll(j.dir, 0o700))
	}
	if r.perf != nil && len(all) > 0 {
		err = errors.Join(err, r.perf.writeText(all))
	}
	if len(all) > 1 {
		if launcher := all[strconv.Itoa(commandProcess)]; launcher != nil {
			_ = os.Rename(filepath.Join(r.path, engineLog), launcher.file(engineLog)) // Most commands write none.
		}
		err = errors.Join(err, r.partDumps(all))
	}
	for process, j := range all {
		err = errors.Join(err, j.nameFiles())
		if running[process] {
			r.Say("JVM " + process + " is still running, and goes on writing into " + r.Dir)
		} else {
			j.removeLeftovers(r.started)
		}
	}
	err = errors.Join(err, os.RemoveAll(r.workFile("")))
	if len(running) > 0 { // A JVM that one of those starts would fail without the file.
		err = errors.Join(err, os.Mkdir(r.workFile(""), 0o700), os.WriteFile(r.workFile(optionsFile), nil, 0o600))
	}
	return len(all) > 0, err
}

func (j *jvm) nameFiles() (err error) {
	for _, log := range j.logs {
		err = errors.Join(err, blankProperties(log), j.take(log, "hotspot.log"))
	}
	// A harness that hands its own options on, as JMH does, starts the recording twice in one JVM.
	slices.SortFunc(j.recordings, func(a, b string) int { return cmp.Compare(sizeOf(b), sizeOf(a)) })
	for i, recording := range j.recordings {
		if i < max(1, len(j.logs)) && sizeOf(recording) > 0 {
			err = errors.Join(err, jfr.BlankOtherEvents(recording), j.take(recording, "run.jfr"))
		} else {
			err = errors.Join(err, os.Remove(recording))
		}
	}
	if sizeOf(j.file("run.jfr")) == 0 {
		err = errors.Join(err, j.joinChunks())
	}
	return err
}

// take moves a file into the JVM's directory. The file keeps its name if the new one is taken.
func (j *jvm) take(path, name string) error {
	if sizeOf(j.file(name)) > 0 {
		name = filepath.Base(path)
	}
	return os.Rename(path, j.file(name))
}

// joinChunks makes the recording of a JVM that did not get to write one.
func (j *jvm) joinChunks() error {
	for _, repository := range j.repositories {
		for _, chunk := range filesIn(repository, ".jfr") {
			content, err := os.ReadFile(chunk)
			if err == nil && len(content) > 0 {
				err = appendTo(j.file("run.jfr"), content)
			}
			if err != nil {
				j.repositories = nil // They are the only copy, and must not be removed.
				return err
			}
		}
	}
	if sizeOf(j.file("run.jfr")) == 0 {
		return nil
	}
	return jfr.BlankOtherEvents(j.file("run.jfr"))
}

// removeLeftovers removes JFR's chunks, the map of symbols for perf, and the logs of the compiler's
// threads that a killed JVM has not merged. HotSpot puts the last two in /tmp, whatever TMPDIR is.
func (j *jvm) removeLeftovers(since time.Time) {
	for _, repository := range j.repositories {
		_ = os.RemoveAll(repository)
	}
	temporary, _ := filepath.Glob("/tmp/hs_c*_pid" + j.process + ".log")
	for _, path := range append(temporary, "/tmp/perf-"+j.process+".map") {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(since.Add(-time.Second)) { // A file's time is coarse.
			_ = os.Remove(path)
		}
	}
}

// blankProperties overwrites the system properties in the header of HotSpot's log with spaces.
// They hold values from the environment, such as LD_LIBRARY_PATH.
func blankProperties(path string) error {
	log, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	const maxHeaderBytes = 8 << 20
	header, err := io.ReadAll(io.LimitReader(log, maxHeaderBytes))
	before, rest, _ := bytes.Cut(header, []byte("<properties>"))
	if properties, _, isWhole := bytes.Cut(rest, []byte("</properties>")); isWhole {
		_, err = log.WriteAt(bytes.Repeat([]byte(" "), len(properties)), int64(len(before)+len("<properties>")))
	}
	return err
}
