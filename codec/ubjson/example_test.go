package ubjson_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"bgvfs/cache"
	"bgvfs/codec"
	"bgvfs/codec/ubjson"
	"bgvfs/testdata"
)

func opener(content string) codec.Opener {
	return func() (io.Reader, error) { return strings.NewReader(content), nil }
}

func ExampleFromJSON() {
	var file bytes.Buffer
	if err := ubjson.FromJSON(&file, opener(`{"depth": 6, "name": "oak"}`)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", file.Bytes())
	// Output: "{i\x05depthi\x06i\x04nameSi\x03oak}"
}

// A file that is cut short still gives all that is whole.
func ExampleToJSON() {
	err := ubjson.ToJSON(os.Stdout, opener("{i\x05depthi\x06i\x04nameSi\x03o"))
	if damage, ok := errors.AsType[*codec.Damage](err); ok {
		fmt.Println(damage)
	}
	// Output:
	// {"depth":6}
	// truncated at byte 20: the data ends there
}

// After one scan, any value can be read alone.
func ExampleDocument() {
	const file = "{i\x05depthi\x06i\x04nameSi\x03oak}"
	store := testdata.NewStore([]byte(file)) // any codec.Sink that is also a codec.Store
	summary, err := ubjson.Scan(strings.NewReader(file), store)
	if err != nil {
		log.Fatal(err)
	}
	document := ubjson.NewDocument(store, summary, cache.New(64<<20))
	root, err := document.Root()
	if err != nil {
		log.Fatal(err)
	}
	members, err := document.Members(root)
	if err != nil {
		log.Fatal(err)
	}
	for i, value := range members.Values {
		token, err := document.Read(value).Next()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s\n", members.Keys[i], token.AppendText(nil))
	}
	// Output:
	// depth: 6
	// name: oak
}
