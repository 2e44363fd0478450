//go:build services && unix

package watchtest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"

	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/page"
	"github.com/quern/quern/internal/status/statustest"
	"github.com/quern/quern/internal/task"
)

// A tab fails its test if the page throws, or breaks its policy of loading nothing from elsewhere.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, url string) tab {
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.WindowSize(1280, 1000), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	for _, flag := range strings.Fields("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopTimer := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopTimer()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("in the browser's console: %v", message)
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func evaluate[T any](b tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return value
}

func (b tab) text(id string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf("document.getElementById(%q).innerText", id))
}

func (b tab) await(id, part string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(b.text(id), part); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("#%s never showed %q, only\n%s", id, part, b.text(id))
		}
	}
}

func (b tab) rows(id string) [][]string {
	b.t.Helper()
	return evaluate[[][]string](b, fmt.Sprintf("[...document.querySelectorAll('#%s tbody tr')].map(r => [...r.cells].map(c => c.innerText))", id))
}

// wantFigures checks what the page shows against the JSON report.
func (b tab) wantFigures(r status.Report) {
	b.t.Helper()
	counters, wantCounters := map[string]string{}, map[string]string{}
	for _, row := range b.rows("counters") {
		counters[row[0]] = row[1]
	}
	for name, n := range r.Counters {
		wantCounters[status.Harmless(name)] = humanize.Comma(n)
	}
	if !maps.Equal(counters, wantCounters) {
		b.t.Errorf("counters %v, want %v", counters, wantCounters)
	}
	var got, want []string
	for _, row := range b.rows("phases") {
		got = append(got, row[0], row[5], row[6])
	}
	for _, row := range b.rows("workers") {
		got = append(got, row[0], row[4])
	}
	for _, row := range b.rows("attempts") {
		outcome, _, _ := strings.Cut(row[2], ",")
		got = append(got, row[0], row[1], outcome)
	}
	for _, p := range r.Phases {
		want = append(want, p.Name, fmt.Sprintf("%d of %d", p.Completed, p.Tasks), status.Bytes(p.Bytes))
	}
	for _, w := range r.Workers {
		want = append(want, w.ID, fmt.Sprint(w.Succeeded))
	}
	for _, a := range r.Attempts {
		want = append(want, fmt.Sprint(a.Phase, " ", a.Task), a.Worker, a.Outcome)
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("the page has\n%q\nand the report\n%q", got, want)
	}
}

func TestThePageFollowsAJobThatLosesAWorker(t *testing.T) {
	dir := inputs(t, "count aaa\n", "count bbb\n", "count aaa\n", "await end\n")
	job := start(t, dir, "--listen=127.0.0.1:0", "--ui=127.0.0.1:0", "--split-size=10", "-r=2", "--no-backup", "--report=r.json", "--report=r.html", "in")
	url, address := job.await(`(http://\S+)`), job.await(`--join (\S+)`)
	b := open(t, url)
	b.await("waiting", "a worker to join")

	doomed := start(t, dir, "worker", "--join", address, "--host=doomed", "--slots=1")
	b.await("phases", "3 of 4")
	b.await("attempts", "running")
	must(t, doomed.Process.Kill())
	b.await("workers", "lost")
	b.await("phases", "0 of 4")

	must(t, os.WriteFile(filepath.Join(dir, "end"), nil, 0o600))
	start(t, dir, "worker", "--join", address, "--host=spare", "--slots=1").finish(0)
	wantIn(t, job.finish(0), "was lost")
	b.await("state", "succeeded")
	wantIn(t, b.text("findings"), "1 attempt short", "3 finished maps again")
	wantIn(t, b.text("legend"), "run again", "lost")
	report := readReport(t, dir)
	if report.Counters["aaa"] != 2 || len(report.Attempts) != 10 {
		t.Errorf("%+v", report)
	}
	b.wantFigures(report)
	open(t, "file://"+filepath.Join(dir, "r.html")).wantFigures(report)
}

func TestAFailedJobsReportShowsTextAsTextAndWorksByKeyboard(t *testing.T) {
	dir := inputs(t, "count "+nasty+"\n")
	name := filepath.Join("in", "z"+strings.ReplaceAll(nasty, "/", ""))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte("fail "+nasty+"\n"), 0o600))
	start(t, dir, "--sequential", "--split-size=48", "--max-attempts=2", "--report=r.json", "--report=r.html", "in").finish(1)

	b := open(t, "file://"+filepath.Join(dir, "r.html"))
	b.wantFigures(readReport(t, dir))
	wantIn(t, b.text("error"), status.Harmless(nasty))
	wantIn(t, b.text("detail"), "1-3, at map 1: failed", status.Harmless(name), status.Harmless(nasty))
	if evaluate[int](b, "document.images.length") > 0 {
		t.Error("the job's text became markup")
	}

	b.do(chromedp.Focus("#timeline"), chromedp.KeyEvent(kb.ArrowLeft+kb.ArrowLeft))
	wantIn(t, b.text("detail"), "1-1, at map 0: succeeded")
	b.do(chromedp.Focus("#search"), chromedp.KeyEvent("failed"+kb.Tab+kb.Enter))
	wantIn(t, b.text("range"), "of 2")
	wantIn(t, b.text("detail"), "1-2, at map 1: failed")
}

func TestThePageStaysSmallAt100000Tasks(t *testing.T) {
	const tasks, workers = 100_000, 50
	j := statustest.New(tasks, 0)
	server, err := page.Serve("127.0.0.1:0", "token", j.Recorder)
	must(t, err)
	defer server.Close()
	for i := range workers {
		j.Join(fmt.Sprint("w", i))
	}
	for i := range tasks - workers {
		j.End(fmt.Sprint("w", i%workers), task.Result{})
	}
	b := open(t, server.URL)
	b.await("range", "of 100,000")
	j.Lose("w7", "it was killed")
	b.await("workers", "lost")

	cost := evaluate[struct{ Elements, Milliseconds float64 }](b, `began = performance.now(), receive({...report, attempts: []}),
		({Milliseconds: performance.now() - began, Elements: document.querySelectorAll("*").length})`)
	if t.Logf("an update takes %.0f ms", cost.Milliseconds); cost.Elements > 1000 {
		t.Errorf("the page has %v elements", cost.Elements)
	}
}
