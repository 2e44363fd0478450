package querntest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/quern/quern"
)

// repeats is how many more runs must equal the first. A small Go map often
// ranges in the same order twice.
const repeats = 3

const keptAdvice = "a byte slice is valid only during its call, or that turn of the loop; keep bytes.Clone(b) or string(b)"

// checkUncombined changes one thing at a time, so that a difference has one
// cause, and returns the run that the others were held against.
func (b *bench) checkUncombined() (*run, error) {
	plain, err := b.run(mode{})
	if err != nil {
		return nil, err
	}
	for range repeats {
		again, err := b.run(mode{})
		if err != nil {
			return nil, fmt.Errorf("the job is not deterministic: it succeeded, and then failed on the same input: %w", err)
		}
		if who, what := difference(plain, again); what != "" {
			return nil, fmt.Errorf("the %s is not deterministic: on the same input, %s\n"+
				"look for random numbers, the clock, the order of a Go map, and state that outlives a task", who, what)
		}
	}
	spoiled, err := b.run(mode{spoil: true})
	if err != nil {
		return nil, fmt.Errorf("the job keeps a byte slice: with expired ones overwritten, it fails: %w\n%s", err, keptAdvice)
	}
	if who, what := difference(plain, spoiled); what != "" {
		return nil, fmt.Errorf("the %s keeps a byte slice: with expired ones overwritten, %s\n%s", who, what, keptAdvice)
	}
	for _, s := range plain.steps {
		if err := s.checkAssociative(); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// difference finds the first function that behaved differently in two runs.
func difference(first, second *run) (who, what string) {
	for i, s := range first.steps {
		// A map may emit in any order, as long as no result depends on it.
		a, b := slices.SortedFunc(slices.Values(s.pairs), byOrigin), slices.SortedFunc(slices.Values(second.steps[i].pairs), byOrigin)
		if what := s.difference(a, b); what != "" {
			if s.isReduce && !sameOrder(first.steps[:i], second.steps[:i]) {
				return "order in which the map emits, on which the " + s.name + " depends,", what
			}
			return s.name, what
		}
	}
	if what := first.steps[len(first.steps)-1].difference(first.result(), second.result()); what != "" {
		return "order of the output", what
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(first.outputs)), slices.Sorted(maps.Keys(second.outputs))) {
		if a, b := first.outputs[name], second.outputs[name]; a != b {
			return "job", fmt.Sprintf("the output %s was %.200q, and then %.200q", name, a, b)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(first.counters)), slices.Sorted(maps.Keys(second.counters))) {
		if a, b := first.counters[name], second.counters[name]; a != b && !strings.HasPrefix(name, "quern.") {
			return "job", fmt.Sprintf("the counter %q was %d, and then %d", name, a, b)
		}
	}
	return "", ""
}

func byOrigin(a, b pair) int {
	return cmp.Or(cmp.Compare(a.origin, b.origin), cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value))
}

func sameOrder(a, b []*step) bool {
	return slices.EqualFunc(a, b, func(a, b *step) bool { return slices.Equal(a.pairs, b.pairs) })
}

func (s *step) difference(first, second []pair) string {
	i := 0
	for i < min(len(first), len(second)) && first[i] == second[i] {
		i++
	}
	if i == len(first) && i == len(second) {
		return ""
	}
	return fmt.Sprintf("it emitted %s, and then %s", s.showFirst(first[i:]), s.showFirst(second[i:]))
}

func (s *step) showFirst(pairs []pair) string {
	if len(pairs) == 0 {
		return "nothing more"
	}
	key, value, err := s.decode([]byte(pairs[0].key), []byte(pairs[0].value))
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("(%s, %s) for %s", show(key), show(value), pairs[0].origin)
}

func show(v any) string {
	switch v.(type) {
	case string, []byte:
		return fmt.Sprintf("%.100q", v)
	}
	return fmt.Sprintf("%.200s", fmt.Sprintf("%+v", v))
}

// equal forgives the rounding of floats, which the grouping of a sum changes.
func equal(a, b any) bool {
	return reflect.DeepEqual(a, b) || gocmp.Equal(a, b,
		cmpopts.EquateApprox(1e-5, 1e-9), cmpopts.EquateNaNs(), cmpopts.EquateEmpty(),
		gocmp.Exporter(func(reflect.Type) bool { return true }))
}

// maxTriples bounds the groupings that are tried for one key.
const maxTriples = 50

// checkAssociative takes each key's values as a, b and c, where a is all that
// came before b, and combines them both ways.
func (s *step) checkAssociative() (err error) {
	if s.newCombiner == nil {
		return nil
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the combiner after the %s must accept its own results in any grouping, but panics: %v", s.name, p)
		}
	}()
	groups := map[string][]string{}
	for _, p := range s.pairs {
		groups[p.key] = append(groups[p.key], p.value)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		values := groups[key]
		for a, i := values[0], 1; i+1 < len(values) && i <= maxTriples; i++ {
			if err := s.checkTriple(key, a, values[i], values[i+1]); err != nil {
				return err
			}
			a = s.combine(a, values[i])
		}
	}
	return nil
}

func (s *step) checkTriple(key, a, b, c string) (err error) {
	var decodedKey any
	decoded := make([]any, 5)
	for i, value := range []string{a, b, c, s.combine(s.combine(a, b), c), s.combine(a, s.combine(b, c))} {
		if decodedKey, decoded[i], err = s.decode([]byte(key), []byte(value)); err != nil {
			return err
		}
	}
	if equal(decoded[3], decoded[4]) {
		return nil
	}
	return fmt.Errorf("the combiner after the %s is not associative: for key %s, with a = %s, b = %s and c = %s,\n"+
		"combine(combine(a, b), c) is %s, but combine(a, combine(b, c)) is %s",
		s.name, show(decodedKey), show(decoded[0]), show(decoded[1]), show(decoded[2]), show(decoded[3]), show(decoded[4]))
}

func (s *step) combine(a, b string) string {
	combiner := s.newCombiner()
	if err := errors.Join(combiner.Start([]byte(a)), combiner.Add([]byte(b))); err != nil {
		panic(err)
	}
	return string(combiner.Result(nil))
}

func checkCombinedResult[K, V any](without, with []quern.Pair[K, V]) error {
	showFirst := func(pairs []quern.Pair[K, V]) string {
		if len(pairs) == 0 {
			return "nothing more"
		}
		return fmt.Sprintf("(%s, %s)", show(pairs[0].Key), show(pairs[0].Value))
	}
	for len(without) > 0 && len(with) > 0 && equal(without[0], with[0]) {
		without, with = without[1:], with[1:]
	}
	if len(without) == 0 && len(with) == 0 {
		return nil
	}
	return fmt.Errorf("the combiner changes the result: the job gives %s without it, and %s with it\n"+
		"a reduce must give the same result however many of its values have been combined", showFirst(without), showFirst(with))
}
