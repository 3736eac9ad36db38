// This file reads the profile of a call's receivers. The dump has it as JVMCI prints it:
//
//	JavaTypeProfile<nullSeen=FALSE, types=[0.800000:HotSpotType<LShop;, resolved>], notRecorded:0.200000>

package ir

import (
	"regexp"
	"strconv"
	"strings"

	"bgvfs/internal/text/java"
)

// OtherTypes stands for the receivers for which the VM's profile had no room.
const OtherTypes = "(other)"

// Receiver is a type on which a method was called, with its share of the calls.
type Receiver struct {
	Type  string
	Share float64
}

// Receivers is the profile of a call, with the most frequent type first and OtherTypes last.
type Receivers []Receiver

// The decimal mark is that of the VM's locale.
var profiledType = regexp.MustCompile(`(\d[.,]\d+):\w+<([^<>, ]+)|notRecorded:(\d[.,]\d+)`)

// Receivers returns the profile of a call. Lowering drops it.
func (n *Node) Receivers() (receivers Receivers) {
	for _, match := range profiledType.FindAllStringSubmatch(n.Input("callTarget").Text("typeProfile", "profile"), -1) {
		share, _ := strconv.ParseFloat(strings.Replace(match[1]+match[3], ",", ".", 1), 64)
		switch {
		case match[2] != "":
			// Java spells the suffix of a hidden class with a slash.
			name := strings.Replace(java.TypeName(match[2]), ".0x", "/0x", 1)
			receivers = append(receivers, Receiver{name, share})
		case share > 0 && len(receivers) > 0:
			receivers = append(receivers, Receiver{OtherTypes, share})
		}
	}
	return receivers
}

// Text returns the profile as rows have it, such as "Square:0.8,Circle:0.2".
func (r Receivers) Text() string {
	parts := make([]string, len(r))
	for i, receiver := range r {
		parts[i] = receiver.Type + ":" + strconv.FormatFloat(receiver.Share, 'g', 4, 64)
	}
	return strings.Join(parts, ",")
}
