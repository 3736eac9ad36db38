package fs_test

import (
	"context"
	"fmt"
	iofs "io/fs"
	"log"
	"os"
	"path"

	"bgvfs/fs"
)

func ExampleOpen() {
	dumps, err := fs.Open(context.Background(), "../testdata/shop.bgv", fs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dumps.Close()

	// The label of node 4 in graph 3.
	if err := dumps.Cat(os.Stdout, "3/nodes/4/label"); err != nil {
		log.Print(err)
	}
	// Output: New Shop$Total
}

func ExampleDumps_FS() {
	dumps, err := fs.Open(context.Background(), "../testdata/shop.bgv", fs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dumps.Close()

	allocations, _ := iofs.Glob(dumps.FS(), "dumps/shop.bgv/3/nodes/*-NewInstance")
	for _, node := range allocations {
		fmt.Println(path.Base(node))
	}
	// Output:
	// 33-NewInstance
	// 4-NewInstance
}

// This serves a dump at /tmp/shop until bgvfs unmount ends the mount.
func ExampleMount() {
	ctx := context.Background()
	mounted, err := fs.Mount(ctx, []string{"../testdata/shop.bgv"}, "/tmp/shop", fs.MountOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(mounted.Greeting())
	if err := mounted.Wait(ctx); err != nil {
		log.Fatal(err)
	}
}
