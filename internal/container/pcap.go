package container

import (
	"io"

	"bgvfs/internal/pcap"
)

// walkPcap takes each direction of a connection that carries MIX for a member.
func walkPcap(content Content, budget *Budget, visit func(Member) error) error {
	return pcap.Streams(content.Stream, func(name string, stream io.Reader) error {
		if err := budget.countEntry(); err != nil {
			return err
		}
		return visit(Member{Name: name, Content: stream, Offset: Scattered})
	})
}
