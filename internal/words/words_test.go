package words

import "testing"

func TestASeriesOfAnyLength(t *testing.T) {
	items := []string{"a", "b", "c"}
	for n, want := range [][2]string{{"", ""}, {"a", "a"}, {"a and b", "a or b"}, {"a, b and c", "a, b or c"}} {
		if got := [2]string{List(items[:n]), Either(items[:n])}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
