package bgv

import (
	"fmt"
)

// Magic starts every stream.
const Magic = "BIGV"

const (
	// A token is the first byte of a record, and gives its kind.
	tokenGroup    = 0
	tokenGraph    = 1
	tokenClose    = 2
	tokenDocument = 3
	tokenHeader   = 'B' // the first byte of Magic
)

const (
	// A tag is the first byte of a property's value, and gives its type.
	tagPool = iota
	tagInt
	tagLong
	tagDouble
	tagFloat
	tagTrue
	tagFalse
	tagArray
	tagSubgraph
)

// poolKind is the first byte of a pool reference. kindNull stands alone. kindNew is
// followed by a slot, and by the kind and fields of the entry that it defines there.
// Any other kind is followed by the slot of an existing entry.
type poolKind uint8

const (
	kindNew poolKind = iota
	kindString
	kindEnum
	kindClass
	kindMethod
	kindNull
	kindNodeClass
	kindField
	kindSignature
	kindPosition
	kindNode
)

func (k poolKind) String() string {
	names := [...]string{"definition", "string", "enum", "class", "method", "null", "node class", "field", "signature", "source position", "node"}
	if int(k) < len(names) {
		return names[k]
	}
	return fmt.Sprintf("kind %d", uint8(k))
}

// wideProps is the 16-bit count of properties which, from version 8.0 on, means that
// the real count follows in 32 bits.
const wideProps = 0xFFFF

// The first major version with each feature.
const (
	sinceTitleArgs = 3
	sincePositions = 4
	sinceNodeRefs  = 5
	sinceLocations = 6
	sinceDocuments = 7
	sinceWideProps = 8
)

// Version is a version of the wire format. The zero Version stands for none.
type Version struct{ Major, Minor uint8 }

var (
	knownVersions  = []Version{{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}, {6, 0}, {6, 1}, {7, 0}, {8, 0}}
	defaultVersion = Version{7, 0}
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// ParseVersion reads a known version, such as "6.1" or "7".
func ParseVersion(text string) (Version, error) {
	for _, v := range knownVersions {
		if v.String() == text || v.String() == text+".0" {
			return v, nil
		}
	}
	return Version{}, fmt.Errorf("unknown BGV version %q: use one of %v", text, knownVersions)
}

// check returns an error if the version cannot be read. Like IGV, it accepts any
// version up to the newest known one, including minor versions that are not listed.
func (v Version) check() error {
	newest := knownVersions[len(knownVersions)-1]
	if v.Major > 0 && newest.newer(v) == newest {
		return nil
	}
	return fmt.Errorf("unknown BGV version %v: this bgvfs reads 1.0 to 8.0; look for a newer release, or dump with an older GraalVM", v)
}

// known returns the newest known version that is not after v. A dump of version v is
// read and written as that version, because no minor version has changed the layout.
func (v Version) known() (latest Version) {
	for _, known := range knownVersions {
		if known.newer(v) == v {
			latest = known
		}
	}
	return latest
}

// newer returns the later of the two versions.
func (v Version) newer(other Version) Version {
	if other.Major > v.Major || other.Major == v.Major && other.Minor > v.Minor {
		return other
	}
	return v
}
