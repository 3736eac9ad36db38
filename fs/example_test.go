package fs_test

import (
	"bytes"
	"context"
	"fmt"
	iofs "io/fs"
	"log"
	"os"
	"path"
	"path/filepath"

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

// The name of the output says what to write.
func ExampleConvert() {
	dir, err := os.MkdirTemp("", "converted")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	out := filepath.Join(dir, "shop.json")
	if err := fs.Convert(context.Background(), "../testdata/shop.bgv", out, fs.Conversion{}); err != nil {
		log.Print(err)
	}
	text, _ := os.ReadFile(out)
	fmt.Printf("%.31s\n", text)
	// Output: {"format":"bgv","version":"7.0"
}

func ExampleDiff() {
	different, err := fs.Diff(context.Background(), os.Stdout, "../testdata/shop.bgv:3", "../testdata/shop.bgv:4", false, fs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("different:", different)
	// Output:
	// before	-	../testdata/shop.bgv:3
	// after	-	../testdata/shop.bgv:4
	// total	removed	1
	// total	added	0
	// total	changed	0
	// total	ignored	0
	// removed	5-FrameState	@Shop.checkout:4	Shop.checkout(Shop.java:24) bci=4
	// different: true
}

func ExampleGrep() {
	found, err := fs.Grep(context.Background(), os.Stdout, "average.*price", []string{"../testdata/run.mix"}, fs.GrepOptions{NoNames: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("found:", found)
	// Output:
	// 2	78	average	Text	price	-0.25	0.0	1	2	false	job-a
	// found: true
}

// DOT and Mermaid need no Graphviz.
func ExampleRender() {
	picture, err := fs.Render(context.Background(), "../testdata/shop.bgv:3", fs.Drawing{Format: "mmd"}, fs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(picture, []byte("flowchart")), bytes.Contains(picture, []byte("LoopBegin")))
	// Output: true true
}

func ExampleRenderFile() {
	dir, err := os.MkdirTemp("", "pictures")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	out := filepath.Join(dir, "graph.dot")
	if err := fs.RenderFile(context.Background(), "../testdata/shop.bgv:3", out, fs.Drawing{Format: "dot"}, fs.Options{}); err != nil {
		log.Print(err)
	}
	picture, _ := os.ReadFile(out)
	fmt.Printf("%.7s\n", picture)
	// Output: digraph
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

// This ends the mount at /tmp/shop, whichever process serves it.
func ExampleUnmount() {
	notes, err := fs.Unmount("/tmp/shop", false)
	if err != nil {
		log.Fatal(err)
	}
	for _, note := range notes {
		fmt.Println(note)
	}
}
