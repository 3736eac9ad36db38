package format

import (
	"slices"

	"bgvfs/internal/source/container"
	"bgvfs/internal/source/pcap"
)

var containers = []*container.Kind{container.Zip, container.Tar, pcap.Kind}

// ContainerShownBy returns the kind of container that starts with head, or nil.
func ContainerShownBy(head []byte) *container.Kind {
	for _, kind := range containers {
		if kind.Starts(head) {
			return kind
		}
	}
	return nil
}

// HasContainerExtension reports whether a name has the [container.Extension] of any kind of container.
func HasContainerExtension(name string) bool {
	extension := container.Extension(name)
	return slices.ContainsFunc(containers, func(kind *container.Kind) bool { return slices.Contains(kind.Extensions, extension) })
}
