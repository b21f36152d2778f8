package event

import "testing"

func TestLabelValueAddsNoLabel(t *testing.T) {
	got := string(AppendLabel(AppendLabel(nil, "host", "web1"), "path", "/a|env#$#prod"))
	if want := "host#$#web1|path#$#/a_env_prod"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
