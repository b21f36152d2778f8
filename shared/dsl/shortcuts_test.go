package dsl_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"example.com/sluice/shared/dsl/dsltest"
)

// A constant argument lets a call take short cuts. Each <constant> below is run
// as it is, and again hidden in an expression that is computed for each event.
func TestConstantsChangeNoResult(t *testing.T) {
	statements := []string{
		`e_set(<"A">, v(<"B">))`,
		`e_set(<"A">, v(<"B">, <"A">, default=<7>), mode=<"fill">)`,
		`e_set(<"A">, op_len(v(<"B">)), mode=<"add-auto">)`,
		`e_set(<"A">, <"">, mode=<"overwrite-auto">)`,
		`e_set(<"A">, [v(<"B">), <None>])`,
		`e_set(<"A">, dt_MO(op_len(v(<"B">, default=<"x">))))`,
		`e_drop_fields(<"A">, <"B">)`,
		`e_drop_fields(<"A|k.">)`,
		`e_keep_fields(<"A">, <"B|k.*">)`,
		`e_rename(<"A">, <"B">)`,
		`e_rename(<"k.">, <"B">, <"A">, <"other">)`,
		`e_if(e_has(<"A">), e_set(<"B">, ct_int(v(<"A">))))`,
		`e_dict_map(<{"1": "one", "x": "ex", "*": "other"}>, <"A">, <"B">, case_insensitive=<True>)`,
		`e_dict_map(<{"1": "one"}>, <["A", "B"]>, <"k1">, missing=<"none">, mode=<"fill">)`,
		`e_split(<"A">)`,
	}
	constant := regexp.MustCompile(`<(.*?)>`)
	place := regexp.MustCompile(`:\d+(:\d+)?`)
	outcome := func(rule, input string) string {
		events, err := dsltest.Run(t, rule, input)
		return events + place.ReplaceAllString(fmt.Sprint(err), "")
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		key := func() string { return pick("a", "k1", "k2", "名", "__topic__", "") }
		var rule, fields []string
		for range 1 + random.IntN(4) {
			rule = append(rule, strings.NewReplacer("A", key(), "B", key()).Replace(pick(statements...)))
			fields = append(fields, fmt.Sprintf("%q: %q", key(), pick("", "1", "X", "1,2")))
		}
		marked, input := strings.Join(rule, "\n"), "{"+strings.Join(fields, ", ")+"}"
		plain := constant.ReplaceAllString(marked, "$1")
		got, want := outcome(plain, input), outcome(constant.ReplaceAllString(marked, `op_if(e_has("never"), None, $1)`), input)
		if got != want {
			t.Fatalf("%s\non %s gives\n%s\nnot\n%s", plain, input, got, want)
		}
	}
}

func randomJSON(random *rand.Rand, depth int) string {
	scalars := []string{`null`, `true`, `1`, `1.50`, `-0`, `NaN`, `"x,y"`, `"[1]"`, `"\u65e5\n"`, `""`, `[]`, `{}`}
	if depth == 0 || random.IntN(5) == 0 {
		return scalars[random.IntN(len(scalars))]
	}
	isObject, members := random.IntN(3) > 0, make([]string, 1+random.IntN(3))
	for i := range members {
		if members[i] = randomJSON(random, depth-1); isObject {
			members[i] = fmt.Sprintf(`"%c": %s`, 'a'+random.IntN(2), members[i])
		}
	}
	if isObject {
		return "{" + strings.Join(members, ",") + "}"
	}
	return "[ " + strings.Join(members, " ,") + "]"
}

// A plain path is followed in the text. Inside not_null() it is followed in built values.
func TestPathsInTextMatchBuiltValues(t *testing.T) {
	rules := []string{`e_split("j", jmes="%s", output="item")`}
	paths := []string{"a", "a.b", "@", "a[*]", "[*]", "b.a[*]", "a[*].b", "a[]", "a[0]"}
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		rule, path, text := rules[random.IntN(len(rules))], paths[random.IntN(len(paths))], randomJSON(random, 3)
		if seed%20 == 0 {
			text = text[:random.IntN(len(text))]
		}
		input := fmt.Sprintf(`{"j": %q}`, text)
		got, err := dsltest.Run(t, fmt.Sprintf(rule, path), input)
		want, wantErr := dsltest.Run(t, fmt.Sprintf(rule, "not_null("+path+")"), input)
		if got != want || err != nil || wantErr != nil {
			t.Fatalf("%s with %s on %s gives\n%s, %v\nnot\n%s, %v", rule, path, text, got, err, want, wantErr)
		}
	}
}
