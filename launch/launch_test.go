package launch

import (
	"strings"
	"testing"
)

func TestForSaysWhatIsMissing(t *testing.T) {
	for name, want := range map[string]string{
		Slurm:      `import _ "github.com/quern/quern/launch/slurm"`,
		Kubernetes: `import _ "github.com/quern/quern/launch/kubernetes"`,
		"yarn":     `slurm or kubernetes, not "yarn"`,
	} {
		if _, err := For(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("For(%q) = %v, want %s", name, err, want)
		}
	}
}
