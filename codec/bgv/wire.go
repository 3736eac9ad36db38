package bgv

import (
	"fmt"
)

// Magic starts every stream.
const Magic = "BIGV"

const (
	tokenGroup    = 0
	tokenGraph    = 1
	tokenClose    = 2
	tokenDocument = 3
	tokenHeader   = 'B' // the first byte of Magic
)

const (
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

// wideProps, as a count of properties, announces a 32-bit count from version 8.0.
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

// check says why a version cannot be read. As in IGV, any up to the newest can.
func (v Version) check() error {
	newest := knownVersions[len(knownVersions)-1]
	if v.Major > 0 && newest.newer(v) == newest {
		return nil
	}
	return fmt.Errorf("unknown BGV version %v: this bgvfs reads 1.0 to 8.0; look for a newer release, or dump with an older GraalVM", v)
}

// known returns the version that v is read and written as: no minor one has changed the layout.
func (v Version) known() (latest Version) {
	for _, known := range knownVersions {
		if known.newer(v) == v {
			latest = known
		}
	}
	return latest
}

func (v Version) newer(other Version) Version {
	if other.Major > v.Major || other.Major == v.Major && other.Minor > v.Minor {
		return other
	}
	return v
}
