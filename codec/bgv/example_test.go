package bgv_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"bgvfs/cache"
	"bgvfs/codec/bgv"
	"bgvfs/testdata"
)

// smallDump returns a dump of two graphs, in place of one that Graal wrote.
func smallDump() []byte {
	const text = `{"graphs": [
		{"title": "After parsing", "nodes": [
			{"id": 0, "class": "ConstantNode", "props": {"value": 21}},
			{"id": 1, "class": "AddNode", "inputs": {"x": 0, "y": 0}}]},
		{"title": "After folding", "nodes": [
			{"id": 2, "class": "ConstantNode", "props": {"value": 42}}]}]}`
	var dump bytes.Buffer
	open := func() (io.Reader, error) { return strings.NewReader(text), nil }
	if err := bgv.FromJSON(&dump, open, bgv.Version{}); err != nil {
		log.Fatal(err)
	}
	return dump.Bytes()
}

func ExampleDecoder() {
	decoder := bgv.NewDecoder(bytes.NewReader(smallDump()))
	for {
		record, err := decoder.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		if record.Graph == nil {
			continue
		}
		fmt.Println(record.Graph.Title())
		for _, node := range record.Graph.Nodes {
			fmt.Println(" ", node.ID, node.ShortClass())
			for edge := range node.Edges() {
				fmt.Println("   ", edge.Port.Name, "=", edge.To)
			}
		}
	}
	// Output:
	// After parsing
	//   0 Constant
	//   1 Add
	//     x = 0
	//     y = 0
	// After folding
	//   2 Constant
}

// After one scan, any graph can be decoded without those before it.
func ExampleArchive() {
	dump := smallDump()
	store := testdata.NewStore(dump) // any codec.Sink that is also a codec.Store
	summary, err := bgv.Scan(bytes.NewReader(dump), store)
	if err != nil {
		log.Fatal(err)
	}
	archive := bgv.NewArchive(store, summary, cache.New(64<<20))
	catalogue, err := archive.Catalogue()
	if err != nil {
		log.Fatal(err)
	}
	var follower bgv.Follower // with the same one, the next graph reuses unchanged nodes
	last, _, err := archive.Follow(context.Background(), &follower, catalogue, catalogue.NumGraphs()-1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", last.Title(), last.Nodes[0].Props.Text("value"))
	// Output: After folding: 42
}

func ExampleTranscode() {
	open := func() (io.Reader, error) { return bytes.NewReader(smallDump()), nil }
	var older bytes.Buffer
	if err := bgv.Transcode(&older, open, bgv.Version{Major: 6, Minor: 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", older.Bytes()[:6])
	// Output: "BIGV\x06\x01"
}
