package resolve

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

// FuzzOutput takes its text for all that any installer prints.
func FuzzOutput(f *testing.F) {
	f.Add(`{"install": [{"metadata": {"name": "A", "version": "1"}, "download_info": {"url": "a", "archive_info": {}}}]}`)
	f.Add(`{"actions": {"LINK": [{"name": "a", "base_url": "b"}], "FETCH": [{"name": "a", "size": 1}]}, "log_history": [{}]}`)
	f.Add("× No solution found:\n╰─▶ Wheels are required for `a` hint: https://h/t/0123456789abcdef/a?b\n + a==1")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = setInReport([]byte(text))
		var answer condaAnswer
		if json.Unmarshal([]byte(text), &answer) == nil && len(answer.set().Conda) != len(answer.Actions.Link) {
			t.Error("a package was lost")
		}
		const secret = "s3cr3t"
		complaints := answer.complaints(text + " https://me:" + secret + "@host/simple")
		uvAdds.FindAllString(complaints, -1)
		uvWantsWheels.FindAllString(complaints, -1)
		said := failure("uv", complaints, &exec.ExitError{}, "No solution found").Error()
		if strings.Contains(said, "\n") || len(said) > 2000 || strings.Contains(said, secret) && !strings.Contains(text, secret) {
			t.Errorf("got %q", said)
		}
	})
}
