package value

// A Pool lends the memory of small lists and dicts, which then last until its
// next Reset, as an arena's text does. The zero value is ready, and a nil Pool
// takes all from the heap.
type Pool struct {
	items   slab[Value]
	entries slab[entry]
	boxes   slab[box]
	dicts   slab[Dict]
}

// Items gives an empty slice with room for size items, to fill and hand to List.
func (p *Pool) Items(size int) []Value {
	if p == nil {
		return make([]Value, 0, size)
	}
	return p.items.take(size)[:0]
}

// List is the function of that name.
func (p *Pool) List(items []Value) Value {
	if p == nil {
		return List(items)
	}
	b := &p.boxes.take(1)[0]
	b.kind, b.items = KindList, items
	return Value{b: b}
}

// NewDict is the function of that name.
func (p *Pool) NewDict(size int) *Dict {
	if p == nil {
		return NewDict(size)
	}
	return p.dicts.take(1)[0].hold(p.entries.take(size)[:0])
}

// Reset ends the life of all that was lent.
func (p *Pool) Reset() {
	p.items.reset()
	p.entries.reset()
	p.boxes.reset()
	p.dicts.reset()
}

// A slab is used up to its length, and zero from there on.
type slab[T any] []T

const slabSize = 128

func (s *slab[T]) take(n int) []T {
	if n > slabSize/4 {
		return make([]T, n)
	}
	if len(*s)+n > cap(*s) {
		*s = make([]T, 0, slabSize)
	}
	start := len(*s)
	*s = (*s)[:start+n]
	return (*s)[start : start+n : start+n]
}

func (s *slab[T]) reset() {
	if len(*s) > 0 {
		clear(*s)
		*s = (*s)[:0]
	}
}
