package rdata

import (
	"fmt"
	"slices"

	"bgvfs/internal/lists"
	"bgvfs/internal/source/booster"
)

// This file gives a caveat to each booster within an object whose class is not known to pass its
// prediction on, such as caret's train. An object's class is an attribute, which follows its content:
// the symbol class, and then a vector of strings.

// passing are the classes of XGBoost's own package. A plain list has no class.
var passing = []string{"xgb.Booster", "xgboost", "list"}

const isObjectFlag = 1 << 8

// objects follows the items that may have a class.
type objects struct {
	boosters []*booster.Saved
	open     []object
	// references counts the items that later items can refer to, and classSymbol is the number of that symbol.
	references, classSymbol uint32
	nextText                role
}

// object is an item whose parts are being read.
type object struct {
	// itemsAfter is how many items remain once it has ended.
	itemsAfter   int64
	firstBooster int
	class        string
}

// role is what the next string means.
type role int

const (
	noRole role = iota
	nameOfSymbol
	nameOfClass
)

// enter is told of the start of each item.
func (w *walker) enter(flags uint32, itemsAfter int64) {
	kind := flags & 0xff
	switch kind {
	case symbol, environment, pointer, weakReference, persistent, rPackage, namespace:
		w.references++
	}
	switch {
	case kind == symbol:
		w.nextText = nameOfSymbol
	case kind != characters && kind != stringVector:
		w.nextText = noRole
	}
	// R does not flag an environment that has a class. A function may do anything with what it encloses.
	opened := object{itemsAfter: itemsAfter, firstBooster: len(w.boosters)}
	switch {
	case kind == environment:
	case kind == closure:
		opened.class = "function"
	case kind <= altrep && flags&isObjectFlag != 0: // Later types use these bits for other things.
		opened.class = "classed object"
	default:
		return
	}
	if len(w.open) == maxDepth {
		w.fail(fmt.Errorf("objects are nested more than %d deep", maxDepth))
	}
	w.open = append(w.open, opened)
}

func (o *objects) noteReference(index uint32) {
	if index == o.classSymbol {
		o.nextText = nameOfClass
	}
}

func (o *objects) noteText(text string) {
	meaning := o.nextText
	o.nextText = noRole
	switch {
	case meaning == nameOfSymbol && text == "class":
		o.classSymbol = o.references
		o.nextText = nameOfClass
	case meaning == nameOfClass && len(o.open) > 0:
		o.open[len(o.open)-1].class = text
	}
}

// leave closes the objects that have ended, but for the first outer ones, whose items are counted apart.
func (o *objects) leave(outer int, itemsLeft int64) {
	for len(o.open) > outer && o.open[len(o.open)-1].itemsAfter == itemsLeft {
		ended := lists.Pop(&o.open)
		if ended.class == "" || slices.Contains(passing, ended.class) {
			continue
		}
		caveats := []string{booster.Within(ended.class)}
		for _, saved := range o.boosters[ended.firstBooster:] {
			saved.Caveats = caveats
		}
	}
}
