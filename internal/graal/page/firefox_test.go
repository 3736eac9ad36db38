package page

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"golang.org/x/net/websocket"

	"bgvfs/testdata"
)

// firefox drives a tab through WebDriver BiDi, which is JSON over a WebSocket.
type firefox struct {
	t      testing.TB
	socket *websocket.Conn
	tab    string
	sent   int
}

type object = map[string]any

func newFirefox(t testing.TB) *browser {
	t.Helper()
	const origin = "http://localhost"
	program := testdata.Tool(t, "firefox-esr")
	// Without names to resolve, Firefox cannot call its maker's services.
	profile := filepath.Dir(testdata.Save(t, "user.js", []byte(`user_pref("network.dns.disabled", true);`)))
	process := exec.Command(program, "--headless", "--profile", profile, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	process.Env = append(process.Environ(), "HOME="+profile)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	log, err := process.StderrPipe()
	testdata.Must(t, err)
	testdata.Must(t, process.Start())
	stop := func() { _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	overdue := time.AfterFunc(10*time.Minute, stop)
	t.Cleanup(func() {
		overdue.Stop()
		stop()
		_ = process.Wait()
	})
	address, err := addressIn(log)
	testdata.Must(t, err)
	go func() { _, _ = io.Copy(io.Discard, log) }()

	f := &firefox{t: t}
	f.socket, err = websocket.Dial(address+"/session", "", origin)
	testdata.Must(t, err)
	testdata.Must(t, f.call("session.new", object{"capabilities": object{}}, nil))
	var tab struct{ Context string }
	testdata.Must(t, f.call("browsingContext.create", object{"type": "tab"}, &tab))
	f.tab = tab.Context
	testdata.Must(t, f.call("session.subscribe", object{"events": []string{"log.entryAdded"}, "contexts": []string{f.tab}}, nil))
	testdata.Must(t, f.resize(1280, 600))
	return &browser{t: t, driver: f}
}

func addressIn(log io.Reader) (string, error) {
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "WebDriver BiDi listening on "); found {
			return address, nil
		}
		said = append(said, lines.Text())
	}
	return "", fmt.Errorf("firefox ended before it listened: %q", said)
}

// call sends a command and waits for its result. Console messages that come first fail the test.
func (f *firefox) call(method string, params object, result any) error {
	f.sent++
	if err := websocket.JSON.Send(f.socket, object{"id": f.sent, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var reply struct {
			Type, Message string
			Params        struct{ Text string }
			Result        json.RawMessage
		}
		switch err := websocket.JSON.Receive(f.socket, &reply); {
		case err != nil:
			return err
		case reply.Type == "event":
			f.t.Errorf("on the console: %s", reply.Params.Text)
		case reply.Type == "error":
			return fmt.Errorf("%s: %s", method, reply.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
}

func (f *firefox) navigate(url string) error {
	return f.call("browsingContext.navigate", object{"context": f.tab, "url": url, "wait": "complete"}, nil)
}

func (f *firefox) script(expression string) (string, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", object{"expression": expression, "target": object{"context": f.tab}, "awaitPromise": false}, &outcome)
	if outcome.ExceptionDetails != nil {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

// webDriverKeys turns chromedp's codes for keys into WebDriver's.
var webDriverKeys = strings.NewReplacer(kb.Enter, "\uE006", kb.Escape, "\uE00C",
	kb.ArrowLeft, "\uE012", kb.ArrowUp, "\uE013", kb.ArrowRight, "\uE014", kb.ArrowDown, "\uE015")

func (f *firefox) press(keys string) error {
	actions := []object{}
	for _, key := range webDriverKeys.Replace(keys) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.perform("key", actions...)
}

func (f *firefox) clickAt(x, y float64) error {
	return f.perform("pointer", object{"type": "pointerMove", "x": x, "y": y}, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) drag(from, to [2]float64) error {
	return f.perform("pointer", object{"type": "pointerMove", "x": from[0], "y": from[1]}, object{"type": "pointerDown", "button": 0},
		object{"type": "pointerMove", "x": to[0], "y": to[1]}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) resize(width, height int64) error {
	return f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": width, "height": height}}, nil)
}

func (f *firefox) perform(device string, actions ...object) error {
	return f.call("input.performActions", object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}
