package pytime

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// spoiled writes a time, and then changes, drops or doubles up to two bytes.
func spoiled(random *rand.Rand, format string) string {
	writer, _ := NewFormat(format)
	at := time.Unix(random.Int64N(4e9), random.Int64N(1e9)).In(offsetZone(quarterHour * random.IntN(40)))
	text := writer.Append(nil, Time{at, true})
	for range random.IntN(3) {
		i := random.IntN(len(text))
		text = slices.Replace(text, i, i+random.IntN(2), []byte{"0169:- T"[random.IntN(8)]}[:random.IntN(2)]...)
	}
	return string(text)
}

func TestNumbersThatKeepTheirDigitsMissNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, format := range []string{"%d/%b/%Y:%X %z", "%Y%m%d%H%M", "%m1%d %I%p", "%j %H%z", "%FT%T.%f", "%y年%m月%d"} {
		layout, err := NewLayout(format)
		if err != nil {
			t.Fatal(err)
		}
		searching := Layout{slices.Clone(layout.steps)}
		for i := range searching.steps {
			searching.steps[i].yields = true
		}
		for range 2000 {
			text := spoiled(random, format)
			if got, want := fmt.Sprint(layout.Parse(text)), fmt.Sprint(searching.Parse(text)); got != want {
				t.Fatalf("%q as %q gives %s, not %s", text, format, got, want)
			}
		}
	}
}

func TestISOShortCutMatchesTheParser(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 6000 {
		text := spoiled(random, [...]string{"%F %T", "%FT%T.%f", "%FT%T%z"}[i%3])
		got, err := Parse(text)
		want, wantErr := Parse(" " + text) // which the short cut does not take
		if err == nil && wantErr == nil && got.String() != want.String() || err == nil && wantErr != nil && len(text) == len(time.DateTime) {
			t.Fatalf("%q gives %v, not %v, %v", text, got, want, wantErr)
		}
	}
}
