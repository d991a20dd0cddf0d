package release

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/gpuready/gpuready/internal/testkit"
)

// fieldsReader takes its input for gpuready-pick's output, and walks all of it.
const fieldsReader = `
int main(void) {
	char buffer[4096];
	gpuready_text output = {NULL, 0, 0};
	gpuready_answer answer = {0};
	gpuready_add(&output, "");
	for (size_t size; (size = fread(buffer, 1, sizeof buffer, stdin)) > 0;) gpuready_append(&output, buffer, size);
	gpuready_status status = gpuready_understand(&answer, "program", &output);
	int whole = answer.fields != NULL, failed = gpuready_get(&answer, "absent", 1 << 30) || !answer.reason;
	gpuready_free(&answer);
	return failed || whole == (status == GPUREADY_ERROR);
}`

// FuzzFields holds the C header to any output, such as that of a program which was killed halfway.
func FuzzFields(f *testing.F) {
	header, err := os.ReadFile("c/gpuready.h")
	testkit.Must(f, err)
	program := testkit.ELF{
		Program: true, Flags: []string{"-fsanitize=address", "-DGPUREADY_IMPLEMENTATION"}, Source: string(header) + fieldsReader,
	}.Build(f)
	whole := []byte("a warning\n\x00reasons\x00why\x00selected\x00\x00selected.name\x00cpu\x00verdict\x00ok\x00end\x00\x00")
	for _, size := range []int{0, 10, 11, 19, len(whole) - 2, len(whole)} {
		f.Add(whole[:size])
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		cmd := exec.CommandContext(t.Context(), program)
		cmd.Stdin, cmd.Env = bytes.NewReader(output), []string{"ASAN_OPTIONS=detect_leaks=0"} // that check needs ptrace
		if said, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, said)
		}
	})
}
