//go:build services && linux

// Package examples holds the examples and quern count to DuckDB's answers.
package examples

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	rows = 30_000

	words    = `(SELECT filename, unnest(regexp_extract_all(content, '\S+')) AS word FROM read_text('text/*'))`
	counts   = `SELECT word, count(*) AS n FROM ` + words + ` GROUP BY word`
	sessions = `SELECT name, count(*) FILTER (pause IS NULL OR pause > 1800) FROM (
		SELECT name, time - lag(time) OVER (PARTITION BY name ORDER BY time) AS pause
		FROM read_csv('events.txt', delim = '\t', header = false, columns = {name: TEXT, time: BIGINT, path: TEXT})
	) GROUP BY name ORDER BY name`
	join = `SELECT u.id, name, count(*), sum(amount) FROM 'users.csv' u JOIN 'orders.csv' o ON o."user" = u.id GROUP BY ALL ORDER BY u.id`
	// DuckDB writes the other formats too.
	convert = `COPY (FROM 'orders.csv') TO 'orders.tsv' (DELIMITER '\t');
		COPY (FROM 'orders.csv') TO 'orders.jsonl' (FORMAT json);
		COPY (FROM 'orders.csv') TO 'orders.parquet' (ROW_GROUP_SIZE 2048)`
)

// questions are queries, by the command that must print the same rows.
func questions() map[string]string {
	all := map[string]string{
		"wordcount text":                         counts + ` ORDER BY word`,
		"classic text":                           counts + ` ORDER BY word`,
		"topk -k 500 text":                       counts + ` ORDER BY n DESC, word LIMIT 500`,
		"index text":                             `SELECT word, filename, count(*) FROM ` + words + ` GROUP BY ALL ORDER BY ALL`,
		"sessions events.txt":                    sessions,
		"join users=users.csv orders=orders.csv": join,
	}
	for _, format := range []string{"csv", "tsv", "jsonl", "parquet"} {
		query := `SELECT coalesce(item, ''), count(*)%s FROM 'orders.` + format + `' GROUP BY ALL ORDER BY ALL`
		all["quern count --by item orders."+format] = fmt.Sprintf(query, "")
		all["quern count --by item --sum amount orders."+format] = fmt.Sprintf(query, ", sum(amount)")
	}
	return all
}

func TestAnswersEqualDuckDBs(t *testing.T) {
	bin := t.TempDir()
	run(t, exec.Command("go", "build", "-o", bin, "./...", "../cmd/quern"))
	t.Chdir(t.TempDir())
	writeInputs(t)
	duckDB(t, convert)
	for question, query := range questions() {
		t.Run(question, func(t *testing.T) {
			want := duckDB(t, query)
			if strings.Count(want, "\n") < 100 {
				t.Fatalf("DuckDB's answer proves little: %q", want)
			}
			command := func(flags ...string) *exec.Cmd {
				args := append(strings.Fields(question), flags...)
				return exec.CommandContext(t.Context(), filepath.Join(bin, args[0]), args[1:]...)
			}
			compare(t, "in one process", run(t, command()), want)
			compare(t, "with two workers", run(t, command("--workers", "2", "-r", "3", "--split-size", "200KB")), want)
			compare(t, "with a worker killed", runWithAKill(t, command), want)
		})
	}
}

func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	return string(stdout)
}

func duckDB(t *testing.T, query string) string {
	const program = `import duckdb, sys
for row in duckdb.execute(sys.argv[1]).fetchall(): print(*row, sep="\t")`
	return run(t, exec.Command("python3", "-X", "utf8", "-c", program, query))
}

func compare(t *testing.T, how, got, want string) {
	t.Helper()
	gotRows, wantRows := strings.Split(got, "\n"), strings.Split(want, "\n")
	for i := range min(len(gotRows), len(wantRows)) {
		if gotRows[i] != wantRows[i] {
			t.Fatalf("%s, row %d is %q, and DuckDB's %q", how, i+1, gotRows[i], wantRows[i])
		}
	}
	if got != want {
		t.Fatalf("%s, there are %d rows, and DuckDB has %d", how, len(gotRows), len(wantRows))
	}
}

// runWithAKill kills one of two workers once some maps have finished. If the
// job was too quick to feel it, it tries again.
func runWithAKill(t *testing.T, command func(flags ...string) *exec.Cmd) string {
	for range 5 {
		dir := t.TempDir()
		report := filepath.Join(dir, "report.json")
		job := command("--workers", "2", "-r", "20", "--split-size", "20KB", "--worker-timeout", "2s", "--scratch", dir, "--report", report)
		var stdout, stderr strings.Builder
		job.Stdout, job.Stderr = &stdout, &stderr
		must(t, job.Start())
		ended := make(chan error, 1)
		go func() { ended <- job.Wait() }()
		for len(ended) == 0 && !killWorker(job.Process.Pid, dir) {
			time.Sleep(time.Millisecond)
		}
		if err := <-ended; err != nil {
			t.Fatalf("%v\n%s", err, &stderr)
		}
		if lostWork(t, report) {
			return stdout.String()
		}
	}
	t.Fatal("no kill cost the job any work")
	return ""
}

// killWorker kills a child of the coordinator, if it is time to.
func killWorker(coordinator int, scratch string) bool {
	if outputs, _ := filepath.Glob(filepath.Join(scratch, "*", "*", "*.map")); len(outputs) < 6 {
		return false
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", coordinator))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		first, _, _ := strings.Cut(string(children), " ")
		if pid, err := strconv.Atoi(first); err == nil {
			return syscall.Kill(pid, syscall.SIGKILL) == nil
		}
	}
	return false
}

func lostWork(t *testing.T, path string) bool {
	type attempt struct{ Outcome string }
	var report struct{ Attempts []attempt }
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(text, &report))
	return slices.Contains(report.Attempts, attempt{"lost"})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeInputs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	skewed := func(n int) int { return random.IntN(1 + random.IntN(n)) }
	word := func() string {
		return []string{"rye", "Rye", "é", "麦", "a-long-shared-prefix/"}[skewed(5)] + strconv.Itoa(skewed(400))
	}
	write := func(name, header string, count int, line func(i int) string) {
		text := []byte(header)
		for i := range count {
			text = append(text, line(i)+"\n"...)
		}
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, text, 0o600))
	}
	for _, name := range []string{"text/a.txt", "text/b.txt", "text/c.txt"} {
		write(name, "", rows/3, func(int) string { return word() + " " + word() + "\t " + word() })
	}
	write("events.txt", "", rows, func(int) string {
		return fmt.Sprintf("u%d\t%d\t/%s", skewed(500), 1_700_000_000+100*random.IntN(2000), word())
	})
	write("users.csv", "id,name,country\n", 3000, func(i int) string { return fmt.Sprintf(`%d,"%s, ""%d""",NO`, 2*i, word(), i) })
	write("orders.csv", "id,user,amount,note,item\n", rows, func(i int) string {
		note, item := []string{"", "plain", "\"two\n1,2,3,lines\""}[random.IntN(3)], []string{word(), word(), ""}[skewed(3)]
		return fmt.Sprintf("%d,%d,%d,%s,%s", i, skewed(7000), random.IntN(10_000)-500, note, item)
	})
}
