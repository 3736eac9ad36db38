package index_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"bgvfs/fs"
	"bgvfs/index"
)

// Opening a dump leaves its index in a directory.
func ExampleStores() {
	root, err := os.MkdirTemp("", "indexes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)
	dumps, err := fs.Open(context.Background(), "../testdata/shop.bgv", fs.Options{Index: root})
	if err != nil {
		log.Print(err)
		return
	}
	defer dumps.Close()

	stores, err := index.Stores(root)
	if err != nil {
		log.Print(err)
	}
	for _, store := range stores {
		fmt.Println(filepath.Base(store.Arguments[0]), "in use:", store.InUse)
	}
	// Output: shop.bgv in use: true
}
