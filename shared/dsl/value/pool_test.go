package value

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestPooledValuesLastUntilReset(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var build func(p *Pool, depth int) (pooled, plain Value)
	build = func(p *Pool, depth int) (pooled, plain Value) {
		size := random.IntN(1 << depth)
		items, dict := p.Items(random.IntN(40)), p.NewDict(random.IntN(40))
		plainItems, plainDict := []Value{Int(depth)}, NewDict(0)
		items = append(items, Int(depth))
		for i := range size {
			item, plainItem := build(p, random.IntN(depth))
			items, plainItems = append(items, item), append(plainItems, plainItem)
			dict.SetText(strconv.Itoa(i), Int(size))
			plainDict.SetText(strconv.Itoa(i), Int(size))
		}
		return p.List(append(items, dict.Value())), List(append(plainItems, plainDict.Value()))
	}
	var pool Pool
	for range 50 {
		pooled, plain := build(&pool, 5)
		parsed, err := pool.ParseJSON(plain.String())
		if err != nil || !Equal(pooled, plain) || !Equal(parsed, plain) {
			t.Fatalf("%s is built as %s, and parsed as %s, %v", plain, pooled, parsed, err)
		}
		clone := pooled.Clone()
		if pool.Reset(); !Equal(clone, plain) {
			t.Fatalf("the clone of %s became %s", plain, clone)
		}
	}
}
