// This file samples with Linux perf. perf attaches to this process before the command starts, and
// the command inherits its events. Were perf to start the command, it would change the command's
// environment and exit status, and a failure of perf would be one of the command.

package record

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

type perf struct {
	data    string // the path of the samples
	process *exec.Cmd
}

func perfCommand(args ...string) *exec.Cmd {
	command := exec.Command("perf", args...)
	command.Env = append(os.Environ(), "DEBUGINFOD_URLS=")    // perf would ask those servers for symbols.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is meant for the recorded command.
	return command
}

// startPerf returns once perf is sampling.
func startPerf(data string) (*perf, error) {
	process := perfCommand("record", "--no-buildid-cache", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock", "-F", "499", "-k", "mono",
		"--delay=-1", "--control=fd:0,1", "-p", strconv.Itoa(os.Getpid()), "-o", data)
	if process.Err != nil {
		return nil, errors.New("perf is not installed")
	}
	var complaint strings.Builder
	process.Stderr = &complaint
	control, errIn := process.StdinPipe()
	answers, errOut := process.StdoutPipe()
	if err := cmp.Or(errIn, errOut, process.Start()); err != nil {
		return nil, fmt.Errorf("perf does not start: %w", err)
	}
	_, _ = io.WriteString(control, "enable\n") // If perf has ended, there is no answer.
	if answer, _ := bufio.NewReader(answers).ReadString('\n'); answer == "ack\n" {
		return &perf{data, process}, nil
	}
	_ = process.Process.Kill()
	_ = process.Wait()
	if strings.Contains(complaint.String(), "perf_event_paranoid") {
		return nil, errors.New("the system does not permit perf (see kernel.perf_event_paranoid)")
	}
	reason, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "Error:")), "\n")
	return nil, errors.New("perf failed: " + reason)
}

// stop does nothing if p is nil.
func (p *perf) stop() {
	if p != nil {
		_ = p.process.Process.Signal(syscall.SIGTERM) // A background job inherits that SIGINT is ignored.
		_ = p.process.Wait()                          // perf ends by that signal, and writeText finds out whether its file is whole.
	}
}

// processOfSample matches the process, the thread and the time, which follow a name that may hold anything.
var processOfSample = regexp.MustCompile(` (\d+)/\d+ +\d+\.\d+: `)

// writeText gives each JVM its own samples as text, and drops those of other processes.
func (p *perf) writeText(jvms jvms) error {
	script := perfCommand("script", "-i", p.data, "-F", "comm,pid,tid,time,period,event,ip,sym,dso")
	text, err := script.StdoutPipe()
	if err := cmp.Or(err, script.Start()); err != nil {
		return err
	}
	err = deal(text, func(line []byte) []string {
		if parts := processOfSample.FindSubmatch(line); parts != nil && jvms[string(parts[1])] != nil {
			return []string{jvms[string(parts[1])].file("perf.txt")}
		}
		return nil
	})
	text.Close()
	if err := cmp.Or(err, script.Wait()); err != nil {
		return fmt.Errorf("perf script: %w", err)
	}
	return nil
}
