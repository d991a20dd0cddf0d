package resolve

import (
	"fmt"
	"testing"
)

func TestEndlessOutputIsRefused(t *testing.T) {
	_, _, err := (&run{}).call(t.Context(), "cat", "/dev/zero")
	if fmt.Sprint(err) != "cat printed more than the limit of 128 MiB" {
		t.Errorf("got %v", err)
	}
}
