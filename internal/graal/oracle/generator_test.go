// This file makes a Java program from a seed. It draws effects, shuffles them, and puts each
// directly into the method run, into a loop, or into a small method that Graal inlines. As it
// writes each line, it records what the line is known to do.

package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// program is the source of a Java class, and the truth about its lines.
type program struct {
	class    string
	lines    []string
	trips    []check // in the order in which the driver makes them fail
	accesses []access
	escaping map[int]escape // by the lines whose allocations reach the heap
	causes   map[int]string // by the lines whose allocations remain although they do not escape
}

func (p *program) source() string { return strings.Join(p.lines, "\n") + "\n" }

// write adds a line, and returns its number.
func (p *program) write(format string, args ...any) int {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
	return len(p.lines)
}

// generate returns the program of a seed. Of any three seeds in a row, the first program neither
// calls nor lets an object escape, the second lets objects escape, and the third also calls.
// The driver will make at most maxTrips of the program's checks fail.
func generate(seed, maxTrips int) *program {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	p := &program{class: "Seed" + strconv.Itoa(seed), escaping: map[int]escape{}, causes: map[int]string{}}
	effects := drawEffects(random, seed%3)

	p.write("final class %s extends Program {", p.class)
	p.write("  Object run(int x) {")
	p.write("    Driver.compiled = org.graalvm.compiler.api.directives.GraalDirectives.inCompiledCode();")
	p.write("    int r = x;")
	inlined := p.writeBody(random, effects)
	p.write("    result = r;")
	if seed%3 != 0 && random.IntN(2) == 0 {
		line := p.write("    return new Cell(r);")
		p.escaping[line] = escape{exit, line}
	} else {
		p.write("    return null;")
	}
	p.write("  }")

	for _, number := range inlined {
		p.write("  static int inlined%d(int r, int x) {", number)
		p.writeEffect(effects[number], number)
		p.write("    return r;")
		p.write("  }")
	}
	for number, e := range effects {
		for _, field := range e.fields {
			p.write("  static %s;", p.names(number).Replace(field))
		}
	}
	p.writeTrips(random, maxTrips)
	p.write("}")
	return p
}

func drawEffects(random *rand.Rand, variety int) (effects []effect) {
	draw := func(from []effect, least, most int) {
		for range least + random.IntN(most-least+1) {
			effects = append(effects, from[random.IntN(len(from))])
		}
	}
	draw(checkEffects, 3, 5)
	draw(memoryEffects, 1, 2)
	draw(localEffects, 1, 2)
	if variety >= 1 {
		draw(escapeEffects, 1, 2)
		draw(stayingEffects, 0, 1)
	}
	if variety >= 2 {
		draw(callEffects, 1, 2)
	}
	random.Shuffle(len(effects), func(i, j int) { effects[i], effects[j] = effects[j], effects[i] })
	return effects
}

// writeBody writes the effects in groups, some of which are loops. It returns the numbers of the
// effects for which it wrote only a call.
func (p *program) writeBody(random *rand.Rand, effects []effect) (inlined []int) {
	number := 0
	for group := range slices.Chunk(effects, 2+random.IntN(2)) {
		isLoop := random.IntN(4) == 0
		if isLoop {
			p.write("    for (int i = 0; i < rounds; i++) {")
		}
		for _, e := range group {
			if random.IntN(4) == 0 {
				p.write("    r = inlined%d(r, x);", number)
				inlined = append(inlined, number)
			} else {
				p.writeEffect(e, number)
			}
			number++
		}
		if isLoop {
			p.write("    }")
		}
	}
	return inlined
}

func (p *program) names(number int) *strings.Replacer {
	return strings.NewReplacer("#", strconv.Itoa(number), "@", p.class)
}

func (p *program) writeEffect(e effect, number int) {
	names := p.names(number)
	for _, s := range e.statements {
		line := p.write("    %s", names.Replace(s.java))
		for _, a := range s.accesses {
			p.accesses = append(p.accesses, access{a.sort, names.Replace(a.target), line})
		}
		if s.escapes != nil {
			p.escaping[line] = escape{s.escapes.sort, line + s.escapes.line}
		}
		if s.cause != "" {
			p.causes[line] = s.cause
		}
		if s.check != nil {
			c := *s.check
			c.field = names.Replace(c.field)
			c.line = line
			p.trips = append(p.trips, c)
		}
	}
}

// writeTrips chooses the checks that will fail, and writes the methods that let the driver fail them.
func (p *program) writeTrips(random *rand.Rand, maxTrips int) {
	random.Shuffle(len(p.trips), func(i, j int) { p.trips[i], p.trips[j] = p.trips[j], p.trips[i] })
	p.trips = p.trips[:min(len(p.trips), maxTrips)]
	p.write("  int trips() { return %d; }", len(p.trips))
	p.write("  void setFailing(int check, boolean failing) {")
	for i, c := range p.trips {
		p.write("    if (check == %d) %s = failing ? %s : %s;", i, c.field, c.bad, c.good)
	}
	p.write("  }")
}
