package container

import (
	"io"

	"bgvfs/internal/source/pcap"
)

// walkPcap visits, as a member, each direction of a TCP connection that carries MIX.
func walkPcap(content Content, budget *Budget, visit func(Member) error) error {
	return pcap.Streams(content.Stream, func(name string, stream io.Reader) error {
		if err := budget.countEntry(); err != nil {
			return err
		}
		return visit(Member{Name: name, Content: stream, Offset: Scattered})
	})
}
