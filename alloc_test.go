package quern_test

import (
	"iter"
	"testing"

	"github.com/quern/quern"
)

type (
	route struct {
		From string
		Hops int8
	}
	load struct {
		Count  int
		Weight float64
	}
	parcel struct {
		From   string
		Label  []byte
		Weight float64
	}
)

func routeLoad(line []byte, out *quern.Emitter[route, load]) error {
	out.Emit(route{"here", int8(line[1])}, load{1, float64(len(line))})
	return nil
}

func routeParcel(p parcel, out *quern.Emitter[route, parcel]) error {
	out.Emit(route{From: p.From}, p)
	return nil
}

func stringKeys(line []byte, out *quern.Emitter[string, int]) error {
	out.Emit(string(line), 1)
	return nil
}

func emitEach[K, V any](key K, values iter.Seq[V], out *quern.Emitter[K, V]) error {
	for value := range values {
		out.Emit(key, value)
	}
	return nil
}

func TestNoAllocationPerRecord(t *testing.T) {
	const records = 50_000
	loads, parcels := quern.Map(quern.Lines(), routeLoad), quern.Map(quern.CSV[parcel](), routeParcel)
	state := quern.PerTask(func(*lineEmitter) (*int, error) { return new(int), nil })
	for name, job := range map[string]quern.Job{
		"word count":       wordCount,
		"sort":             copyLines.Sorted(),
		"string(b)":        quern.Map(quern.Lines(), stringKeys).Combine(quern.Sum),
		"combined structs": loads.Combine(func(a, b load) load { return load{a.Count + b.Count, a.Weight + b.Weight} }),
		"combined rows":    parcels.Combine(func(a, _ parcel) parcel { return a }),
		"reduced structs":  quern.Reduce(loads, emitEach).Format("jsonl"),
		"sorted rows":      parcels.SortValues(quern.Descending).Format("csv"),
		"partitioned":      loads.Partition(func(r route, n int) int { return int(r.Hops) % n }),
		"pipeline":         quern.Union(quern.Reduce(parcels, emitEach)),
		"join": quern.Join(loads, parcels, func(key route, left iter.Seq[load], _ iter.Seq[parcel], out *quern.Emitter[route, load]) error {
			return emitEach(key, left, out)
		}),
		"task": quern.Map(quern.Lines(), func(_ []byte, out *lineEmitter) error {
			*state(out)++
			out.Count("lines", 1)
			rejects.Emit(out.Task, out.File(), out.Offset())
			return nil
		}),
	} {
		s := newSite(t)
		o := s.text("from,label,weight\n" + numbered(records, "x,label %d,1.5"))
		o.Output, o.Overwrite, o.Scratch = s.out, true, s.scratch
		allocations := testing.AllocsPerRun(1, func() {
			_, err := quern.Run(s.ctx, job, o)
			s.must(err)
		})
		if allocations > records/10 {
			t.Errorf("%s: %.0f allocations for %d records", name, allocations, records)
		}
	}
}
