package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quern/quern"
)

func runCount(t *testing.T, by, sum, path string, splitSize int64) string {
	job, err := countJob(by, sum, "")
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	if _, err := quern.Run(t.Context(), job, quern.Options{Inputs: []string{path}, Stdout: &out, SplitSize: splitSize, Scratch: t.TempDir()}); err != nil {
		return err.Error()
	}
	return out.String()
}

func TestCountOnEachFormat(t *testing.T) {
	for name, content := range map[string]string{
		"f.csv":   "Shop,Note,Amount\nb,\"x\nb,y,9\n\",0.10\na,,\nb,,0.2\n,,-3\n",
		"f.tsv":   "shop\tamount\nb\t.1\na\t\nb\t2e-1\n\t-3\n",
		"f.jsonl": `{"shop":"b","amount":0.1}` + "\n" + `{"shop":"a","amount":null}` + "\n" + `{"shop":"b","amount":"0.2"}` + "\n" + `{"amount":-3}`,
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, size := range []int64{0, 5} {
			for sum, want := range map[string]string{"": "\t1\na\t1\nb\t2\n", "amount": "\t1\t-3\na\t1\t\nb\t2\t0.3\n"} {
				if got := runCount(t, "shop", sum, path, size); got != want {
					t.Errorf("%s, split size %d: got %q, want %q", name, size, got, want)
				}
			}
		}
		if got := runCount(t, "amount", "shop", path, 0); !strings.Contains(got, name+", line ") || !strings.Contains(got, `column "shop": "b" is not a number`) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	got := runCount(t, "flag", "cents", "../../parquet/testdata/pyarrow.parquet", 1)
	if want := "\t40\t\nfalse\t40\t0\ntrue\t40\t-2\n"; got != want {
		t.Errorf("Parquet: got %q, want %q", got, want)
	}
}
