// Package commandline masks what may be secret in the command line of a VM, for outputs that
// people send to others.
//
// Only what is known to be the compiler's or the VM's is shown. Graal and HotSpot join the
// arguments by spaces, without quoting, so a part of a value can look like an argument of its
// own. For that reason an argument of an unknown form does not even keep its name.
//
// All values get the same mask, because a hash or a length would help to guess them.
package commandline

import (
	"regexp"
	"slices"
	"strings"

	"bgvfs/codec/bgv"
	"bgvfs/internal/lists"
)

const mask = "<masked>"

// ArgumentsKey is the property in which Graal writes the VM's arguments.
const ArgumentsKey = "jvmArguments"

// commandKey is the property that has the main class or jar, and then the program's arguments.
const commandKey = "sun.java.command"

// shownWhole matches the arguments that are the compiler's or the VM's, and those with no value.
var shownWhole = anyOf(
	`-D(graal|libgraal|jdk\.graal|jdk\.libgraal|jvmci|truffle|polyglot\.engine|polyglot\.compiler)\.[\w.]+=.*`,
	`-D(polyglot\.log\.file|org\.graalvm\.launcher\.class)=.*`,
	`-D[\w.-]+`,
	`-XX:[+-]\w+`,
	`-XX:\w+=-?[\d.]+[kKmMgGtT]?`,
	`-XX:(Compile\w+|JVMCI\w+|\w+File|\w+Path)=.*`,
	`-X(ms|mx|mn|ss)\d+[kKmMgGtT]?`,
	`-X(batch|comp|int|mixed|debug|rs|noclassgc)`,
	`-(ea|da|esa|dsa|(en|dis)able(system)?assertions|verbose|Xshare|Xverify|Xcheck|Xlog|Xloggc|Xbootclasspath(/[ap])?)(:\S+)?`,
	`--(add-(exports|opens|reads|modules)|(upgrade-)?module-path|patch-module|limit-modules|enable-native-access)=.*`,
	`--enable-preview|--(illegal-access|illegal-native-access|sun-misc-unsafe-memory-access)=\w+`,
	`-(javaagent|agentlib|agentpath):[^=]+`,
)

// nameOfValue matches the start of an argument of which only the value is masked.
var nameOfValue = regexp.MustCompile(`^(-D[\w.-]+=|-XX:\w+=|-(javaagent|agentlib|agentpath):[^=]+=|-Xrun\w+:)`)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
}

// Split splits the VM's arguments. Every argument starts with a dash, so any other space is
// within a value.
func Split(joined string) []string {
	if joined == "" || joined == "unknown" {
		return nil
	}
	arguments := strings.Split(joined, " -")
	for i := 1; i < len(arguments); i++ {
		arguments[i] = "-" + arguments[i]
	}
	return arguments
}

// Mask returns the VM's arguments as they may be sent, in the same order.
func Mask(arguments []string) []string { return lists.Map(arguments, maskArgument) }

func maskArgument(argument string) string {
	if shownWhole.MatchString(argument) {
		return argument
	}
	if name := nameOfValue.FindString(argument); name != "" {
		return name + mask
	}
	return "-" + mask // The dash lets Split find the argument again in a cut.
}

// MaskProps returns a copy of the properties of a document, a group or a graph, as they may be sent.
func MaskProps(props bgv.Props) bgv.Props {
	masked := slices.Clone(props)
	for i, prop := range props {
		if prop.Key != ArgumentsKey && prop.Key != commandKey {
			continue
		}
		text := string(bgv.AppendText(nil, prop.Value))
		if shown := maskText(prop.Key, text); prop.Value != nil && shown != text {
			masked[i].Value, _ = bgv.ParseValue(shown, nil) // A text that is too long for BGV becomes null.
		}
	}
	return masked
}

func maskText(key, text string) string {
	if program, _, hasArguments := strings.Cut(text, " "); key == commandKey && hasArguments {
		return program + " " + mask
	}
	if arguments := Split(text); key == ArgumentsKey && arguments != nil {
		return strings.Join(Mask(arguments), " ")
	}
	return text
}

// IsMasked reports whether the properties have a command line of which a part is masked.
func IsMasked(props bgv.Props) bool {
	return strings.Contains(props.Text(ArgumentsKey), mask) || strings.Contains(props.Text(commandKey), mask)
}
