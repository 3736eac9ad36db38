// This file chooses the options of the JVMs. docs/reference/record.md gives the reason for each.

package record

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bgvfs/internal/lists"
)

const (
	tolerance   = "-XX:+IgnoreUnrecognizedVMOptions"
	optionsFile = "options"
	engineLog   = "engine.log"
	oldPrefix   = "-Dgraal."
	newPrefix   = "-Djdk.graal."
	// guestFilter leaves only the machine code in the .cfg file of a guest function, whose nodes take
	// hundreds of megabytes there. Graal prints them in the scope in which it dumps "After low tier".
	// So that scope is turned off, and the scopes of the tiers dump the same graphs.
	guestFilter = ",Truffle*.BackEnd*:0,Truffle*.FrontEnd:0,Truffle*.FrontEnd.*Tier:2"
)

//go:embed events.jfc
var jfrEvents []byte

// checkPath refuses a directory that the JVM's options cannot name. JFR splits its options at
// commas, looks for quotes in them, and expands a percent sign.
func checkPath(path string) error {
	isUTF8 := regexp.MustCompile(`(?i)utf-?8`).MatchString(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	for _, c := range path {
		if strings.ContainsRune(`,"'%`, c) || unicode.IsControl(c) {
			return fmt.Errorf("a JVM cannot be told to write into %s, because of the %q: give another directory with -o", path, c)
		}
		if c > unicode.MaxASCII && !isUTF8 {
			return fmt.Errorf("a JVM can write into %s only in a UTF-8 locale: set LANG, or give another directory with -o", path)
		}
	}
	return nil
}

// environment writes the files that the JVMs will read, and returns the command's environment.
//
// A JVM reads JAVA_TOOL_OPTIONS, then its command line, and then _JAVA_OPTIONS. JDK 8 tolerates an
// unknown option only if an earlier one of these told it to, so the options go into the last. Each
// JVM prints both variables, so the options lie in a file.
func (r *recording) environment(command []string) ([]string, error) {
	if strings.ContainsAny(r.Method, "\"\n") {
		return nil, errors.New("a method filter cannot hold a double quote or a line break")
	}
	options := strings.Join(lists.Map(r.jvmOptions(command), quoted), " ")
	err := errors.Join(
		os.WriteFile(r.workFile(optionsFile), []byte(options+"\n"), 0o600),
		os.WriteFile(r.workFile("events.jfc"), jfrEvents, 0o600),
	)
	if !strings.Contains(os.Getenv("_JAVA_OPTIONS"), "-XX:VMOptionsFile") { // A variable may name only one such file.
		options = quoted("-XX:VMOptionsFile=" + r.workFile(optionsFile))
	}
	return append(os.Environ(), prepended("JAVA_TOOL_OPTIONS", tolerance), prepended("_JAVA_OPTIONS", options)), err
}

func prepended(variable, options string) string {
	return strings.TrimSpace(variable + "=" + options + " " + os.Getenv(variable))
}

func quoted(option string) string {
	if strings.ContainsAny(option, " \t'") {
		return `"` + option + `"`
	}
	return option
}

func (r *recording) jvmOptions(command []string) []string {
	options := []string{
		tolerance, // A script may set JAVA_TOOL_OPTIONS anew.
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-XX:-DisplayVMOutput",
		"-XX:+LogCompilation", "-XX:LogFile=" + filepath.Join(r.path, "hotspot-%p-%t.log"),
		"-Xlog:jfr*=error", // JDK 11 would refuse jfr+startup, and at the level off JDK 17 prints its options.
		"-XX:FlightRecorderOptions=stackdepth=256,repository=" + r.path,
		"-XX:StartFlightRecording=maxsize=0,settings=" + r.workFile("events.jfc") + ",filename=" + r.path,
		"-Dpolyglot.log.graal.level=OFF", // Truffle would print the inliner's lines on standard error.
	}
	if r.perf != nil {
		options = append(options, "-XX:+DumpPerfMapAtExit")
	}
	launcher := releaseOf(command[0])
	if launcher.isLanguage { // Any other JVM may run Truffle without a compiler, which refuses the engine's options.
		options = append(options, "-Dpolyglot.engine.TraceCompilation=true", "-Dpolyglot.log.file="+filepath.Join(r.path, engineLog))
	}
	// Graal ignores the new prefix up to JDK 21. Graal 25 takes both, but warns of the old one.
	hasGraal := launcher.graalVM > 0 || slices.ContainsFunc(command, enablesGraal.MatchString)
	needsOldPrefix := launcher.java <= 21 || !hasGraal
	mayBeAncient := launcher.isAncient()
	if launcher.java == 0 {
		likely := append([]string{"java", filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java")}, command...)
		mayBeAncient = slices.ContainsFunc(lists.Map(likely, releaseOf), release.isAncient)
	}
	for _, option := range r.graalOptions() {
		options = append(options, newPrefix+option)
		if needsOldPrefix && (option != optimizationLog || !mayBeAncient) {
			options = append(options, oldPrefix+option)
		}
	}
	return options
}

const optimizationLog = "OptimizationLog=Directory"

var enablesGraal = regexp.MustCompile(`^-XX:\+Use(?:JVMCICompiler|GraalJIT)$`)

func (r *recording) graalOptions() []string {
	dump := ":1"
	if r.Phases {
		dump = ":2"
	}
	options := []string{
		"PrintGraph=File", "DumpPath=" + r.path, "TrackNodeSourcePosition=true", "HotSpotPrintInlining=true",
		optimizationLog, "PrintBackendCFG=" + strconv.FormatBool(!r.NoAsm),
	}
	if r.Method != "" {
		options = append(options, "MethodFilter="+r.Method)
	} else if !r.NoAsm {
		dump += guestFilter
	}
	return append(options, "Dump="+dump)
}

// release is what the file "release" of a JDK tells of a program in it. A version is 0 if it is not told.
type release struct {
	java, graalVM int
	// isLanguage marks the launcher of a Truffle language.
	isLanguage bool
}

// isAncient reports whether Graal would end the JVM for being asked for an optimization log.
func (r release) isAncient() bool { return r.graalVM > 0 && r.graalVM < 23 }

func releaseOf(program string) release {
	path, err := exec.LookPath(program)
	if err != nil {
		return release{}
	}
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	home := filepath.Dir(filepath.Dir(path))
	isLanguage := filepath.Base(filepath.Dir(home)) == "languages"
	if isLanguage {
		home = filepath.Dir(filepath.Dir(home))
	}
	text, _ := os.ReadFile(filepath.Join(home, "release"))
	version := func(key string) (major int) {
		_, value, _ := strings.Cut("\n"+string(text), "\n"+key+`="`)
		_, _ = fmt.Sscanf(value, "%d", &major)
		return major
	}
	graalVM := version("GRAALVM_VERSION")
	return release{version("JAVA_VERSION"), graalVM, isLanguage && graalVM > 0}
}
