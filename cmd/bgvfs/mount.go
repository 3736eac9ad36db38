package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"bgvfs/fs"
	"bgvfs/internal/defaults"
)

func mountCommand() *cli.Command {
	return &cli.Command{
		Name: "mount", Usage: "show dumps as directories", ArgsUsage: "SOURCE... MOUNTPOINT",
		Description: `A source is a dump, plain or compressed, a directory, zip, tar or pcap of them, or - for standard
input. The mount point is made if need be. The command returns when the tree is ready, and leaves
a daemon.

   bgvfs mount dumps.bgv /tmp/g
   bgvfs mount good.bgv bad.bgv.gz model.ubj /tmp/g
   bgvfs mount --watch graal_dumps /tmp/g
   bgvfs mount --listen /tmp/g`,
		Flags: sourceFlags(
			&cli.BoolFlag{Name: "foreground", Aliases: []string{"f"}, Usage: "stay until the mount ends"},
			&cli.BoolFlag{Name: "read-only", Usage: "leave out the inbox"},
			&cli.BoolFlag{Name: "watch", Usage: "follow files as they appear, grow, change and go"},
			&cli.BoolFlag{Name: "listen", Usage: "receive graphs from a compiler as IGV does; SOURCE is then optional"},
			&cli.StringFlag{Name: "listen-addr", Value: "127.0.0.1:4445", Usage: "listen on `HOST:PORT`; implies --listen"},
			&cli.StringFlag{Name: "out", Value: defaults.Out, Usage: "put the inbox's outputs and received dumps in `DIR`", TakesFile: true},
			&cli.StringFlag{Name: "log", Usage: "append the daemon's messages to `FILE`", TakesFile: true},
			&cli.BoolFlag{Name: "allow-other", Usage: "let other users read the mount and its outputs"},
		),
		Action: func(c *cli.Context) error {
			if listens(c) {
				return taking(1, many, runMount)(c)
			}
			return taking(2, many, runMount)(c)
		},
	}
}

func listens(c *cli.Context) bool { return c.Bool("listen") || c.IsSet("listen-addr") }

func runMount(c *cli.Context, args []string) (err error) {
	options := fs.MountOptions{Out: c.String("out"), Watch: c.Bool("watch"), AllowOther: c.Bool("allow-other"), ReadOnly: c.Bool("read-only")}
	if listens(c) {
		options.Listen = withLoopback(c.String("listen-addr"))
	}
	parent := parentOfDaemon()
	if parent == nil && !c.Bool("foreground") {
		return startDaemon()
	}
	options.Options, err = sourceOptions(c)
	if err != nil {
		return err
	}
	logFile, err := openLog(c.String("log"))
	if err != nil {
		return err
	}
	defer logFile.Close()

	ctx, stop := untilSignalled()
	defer stop()
	mounted, err := fs.Mount(ctx, args[:len(args)-1], args[len(args)-1], options)
	clearProgress()
	if err != nil {
		return err
	}
	fmt.Print(mounted.Greeting())
	if parent != nil || c.IsSet("log") {
		logTo(logFile)
	}
	if parent != nil {
		err = detach(parent, logFile)
		if err != nil {
			stop() // Wait then ends the mount
		}
	}
	return errors.Join(err, mounted.Wait(ctx))
}

// withLoopback adds 127.0.0.1 to an address that has only a port. Go would otherwise
// listen on every interface.
func withLoopback(address string) string {
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		return "127.0.0.1:" + port
	}
	return address
}

func openLog(path string) (*os.File, error) {
	file, err := os.OpenFile(cmp.Or(path, os.DevNull), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot write the log %s (%w): give another --log", path, errors.Unwrap(err))
	}
	return file, nil
}

func logTo(file *os.File) {
	log.SetOutput(file)
	log.SetFlags(log.LstdFlags | log.Lmsgprefix)
	log.Print("mounted")
}

func unmountCommand() *cli.Command {
	return &cli.Command{
		Name: "unmount", Aliases: []string{"umount"}, Usage: "end a mount", ArgsUsage: "MOUNTPOINT",
		Description: `It returns when the daemon has let go of the index. umount, fusermount3 -u, SIGINT and SIGTERM
also end a mount cleanly.

   bgvfs unmount /tmp/g`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "lazy", Aliases: []string{"z"}, Usage: "detach a busy mount now; it ends when its last user leaves"}},
		Action: taking(1, 1, func(c *cli.Context, args []string) error {
			notes, err := fs.Unmount(args[0], c.Bool("lazy"))
			for _, note := range notes {
				warn(note)
			}
			return err
		}),
	}
}

// The daemon is this program, run again with the same arguments in a session of its own,
// and with daemonVariable set. It shares its parent's terminal until the tree is ready, so
// that progress and errors reach the user. It then redirects its output, and writes a word
// to the pipe at readyFD, upon which the parent exits.
const (
	daemonVariable = "_BGVFS_DAEMON"
	readyFD        = 3
)

// startDaemon starts the daemon, and waits until the tree is ready or the daemon has
// failed.
func startDaemon() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	ctx, stop := untilSignalled()
	defer stop()
	daemon := exec.Command(self, os.Args[1:]...)
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.Stdin = os.Stdin
	daemon.Stdout = os.Stdout
	daemon.Stderr = os.Stderr
	daemon.ExtraFiles = []*os.File{readyEnd}
	err = daemon.Start()
	readyEnd.Close()
	if err != nil {
		return err
	}
	stopForwarding := context.AfterFunc(ctx, func() { _ = daemon.Process.Signal(syscall.SIGTERM) })
	defer stopForwarding()
	word, _ := io.ReadAll(ready)
	if len(word) > 0 {
		return nil
	}
	err = daemon.Wait()
	code := daemon.ProcessState.ExitCode()
	if code <= 0 {
		return fmt.Errorf("the daemon ended before the tree was ready: %w", err)
	}
	return exitCode(code) // the daemon has printed the cause
}

// parentOfDaemon returns the pipe to the waiting parent, or nil if this is no daemon.
func parentOfDaemon() *os.File {
	if os.Getenv(daemonVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(daemonVariable)
	syscall.CloseOnExec(readyFD)
	return os.NewFile(readyFD, "the pipe to the parent")
}

// detach runs in the daemon. It lets go of the terminal and the working directory, and
// tells the parent that the tree is ready.
func detach(parent, logFile *os.File) error {
	defer parent.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	logFD := int(logFile.Fd())
	err = errors.Join(unix.Dup2(int(null.Fd()), unix.Stdin), unix.Dup2(logFD, unix.Stdout), unix.Dup2(logFD, unix.Stderr), os.Chdir("/"))
	if err == nil {
		_, err = parent.WriteString("ready")
	}
	return err
}
