package mix_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"

	"bgvfs/codec/mix"
	"bgvfs/testdata"
)

// FromJSON fills in the fields that a message leaves out.
func ExampleFromJSON() {
	const message = `{"event": "average", "feature": "price", "weight": 0.5, "group": "job1"}`
	var capture bytes.Buffer
	if err := mix.FromJSON(&capture, strings.NewReader(message)); err != nil {
		log.Fatal(err)
	}
	if err := mix.ToJSON(os.Stdout, &capture); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"event":"average","feature_type":"String","feature":"price","weight":0.5,"covariance":0.0,"clock":0,"delta_updates":1,"cancel":false,"group":"job1","weight_bits":"3f000000","covariance_bits":"00000000"}
}

// Replaying a capture gives the weights that the server would hold.
func ExampleServer() {
	const messages = `
		{"event": "average", "feature": "price", "weight": 1, "delta_updates": 3, "group": "job1"}
		{"event": "average", "feature": "price", "weight": 5, "delta_updates": 1, "group": "job1"}`
	var capture bytes.Buffer
	if err := mix.FromJSON(&capture, strings.NewReader(messages)); err != nil {
		log.Fatal(err)
	}
	store := testdata.NewStore(capture.Bytes()) // any codec.Sink that is also a codec.Store
	if _, err := mix.Scan(&capture, store); err != nil {
		log.Fatal(err)
	}
	layout, err := mix.ReadLayout(store)
	if err != nil {
		log.Fatal(err)
	}
	var server mix.Server
	for block := range layout.NumBlocks() {
		err := layout.Visit(store, block, func(frame *mix.Frame) {
			if frame.Err == nil {
				server.Receive(&frame.Message)
			}
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	for _, w := range server.Weights {
		weight, _ := w.Value()
		fmt.Println(w.Group, w.Feature, weight)
	}
	// Output: job1 price 2
}
