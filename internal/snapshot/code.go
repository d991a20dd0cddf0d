package snapshot

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpuready/gpuready/internal/gpucode"
	"github.com/gpuready/gpuready/internal/lists"
)

// containerKey tells a container from the others of its file: by where its first
// entry is stored, which in a replay stands for its index.
func containerKey(c gpucode.Container) [2]int64 {
	if len(c.Entries) == 0 {
		return [2]int64{-1}
	}
	return [2]int64{c.Entries[0].Stored.Offset, c.Entries[0].Plain.Offset}
}

// code stores each shape once: a library has thousands of containers, and few sets of targets.
func (b *builder) code(code *gpucode.Code, units map[[2]int64]gpucode.Unit) *codeRecord {
	r := &codeRecord{Bare: code.Bare, Toolkit: code.Toolkit, Units: map[int]unitRecord{}}
	if k := code.Kpack; k != nil {
		r.Kpack = &kpackRecord{b.text(k.KernelName), lists.Map(k.SearchPaths, b.text)}
	}
	indices := map[string]int{}
	for i, c := range code.Containers {
		entries := lists.Map(c.Entries, entryOf)
		shape := shapeRecord{c.Section, b.text(c.Name), c.Relocatable, c.Private, c.Empty, entries}
		if i == 0 || !shape.equals(r.Shapes[r.Order[len(r.Order)-1][0]]) {
			key := fmt.Sprint(shape)
			index, seen := indices[key]
			if !seen {
				index, indices[key], r.Shapes = len(r.Shapes), len(r.Shapes), append(r.Shapes, shape)
			}
			r.Order = append(r.Order, [2]int{index, 0})
		}
		r.Order[len(r.Order)-1][1]++
		if unit, named := units[containerKey(c)]; named {
			r.Units[i] = unitRecord{b.text(unit.Source), unit.Kernels}
		}
	}
	return r
}

func (s shapeRecord) equals(other shapeRecord) bool {
	return s.Section == other.Section && s.Name == other.Name && s.Relocatable == other.Relocatable &&
		s.Private == other.Private && s.Empty == other.Empty && slices.Equal(s.Entries, other.Entries)
}

var variants = []enumName[byte]{{"a", 'a'}, {"f", 'f'}}

func entryOf(e gpucode.Entry) entryRecord {
	return entryRecord{
		string(e.Kind), e.Arch, e.SM, e.ISA, nameOf(variants, e.Variant), nameOf(compressions, e.Compression),
	}
}

func (e entryRecord) entry() gpucode.Entry {
	return gpucode.Entry{
		Kind: gpucode.Kind(e.Kind), Arch: e.Arch, SM: e.SM, ISA: e.ISA,
		Variant: valueOf(variants, e.Variant), Compression: valueOf(compressions, e.Compression),
	}
}

// check refuses an order that names no shape, or that would take too much memory.
func (r *codeRecord) check(left *budget) error {
	const perEntry = 100
	for _, run := range r.Order {
		if run[0] < 0 || run[0] >= len(r.Shapes) || run[1] < 0 {
			return errors.New("its device code names a shape that is not there")
		}
		each := perEntry * (1 + len(r.Shapes[run[0]].Entries))
		if err := left.spend(min(run[1], maxUnpacked) * each); err != nil {
			return err
		}
	}
	return nil
}

func (r *codeRecord) code() *gpucode.Code {
	code := &gpucode.Code{Bare: r.Bare, Toolkit: r.Toolkit}
	if r.Kpack != nil {
		code.Kpack = &gpucode.Kpack{KernelName: r.Kpack.Name, SearchPaths: r.Kpack.Paths}
	}
	for _, run := range r.Order {
		s := r.Shapes[run[0]]
		entries := lists.Map(s.Entries, entryRecord.entry)
		for range run[1] {
			c := gpucode.Container{
				Section: s.Section, Name: s.Name, Relocatable: s.Relocatable, Private: s.Private, Empty: s.Empty,
				Entries: slices.Clone(entries),
			}
			if len(entries) > 0 {
				c.Entries[0].Stored.Offset = int64(len(code.Containers))
			}
			code.Containers = append(code.Containers, c)
		}
	}
	return code
}
