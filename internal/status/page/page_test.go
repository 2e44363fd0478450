package page

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/quern/quern/internal/status"
	"github.com/quern/quern/internal/status/statustest"
	"github.com/quern/quern/internal/task"
)

func request(t *testing.T, method, url, authorization string) (int, io.Reader) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, response.Body
}

func serve(t *testing.T, j *statustest.Job) (server *Server, root string) {
	server, err := Serve("127.0.0.1:0", "sesame", j.Recorder)
	if err != nil {
		t.Fatal(err)
	}
	return server, strings.TrimSuffix(server.URL, "?token=sesame")
}

func TestEveryPathNeedsTheTokenAndOnlyReads(t *testing.T) {
	j := statustest.New(1, 1)
	j.Succeed(nil, nil)
	server, root := serve(t, j)
	defer server.Close()
	for _, path := range []string{"", "updates", "metrics", "report.json"} {
		for _, c := range []struct {
			method, query, header string
			want                  int
		}{
			{"GET", "", "", 403}, {"GET", "?token=sesam", "", 403}, {"GET", "", "Bearer ", 403},
			{"GET", "?token=sesame", "", 200}, {"GET", "", "Bearer sesame", 200}, {"POST", "?token=sesame", "", 405},
		} {
			if got, _ := request(t, c.method, root+path+c.query, c.header); got != c.want {
				t.Errorf("/%s %+v: got %d", path, c, got)
			}
		}
	}
}

func TestAnOpenPageIsSentTheEnd(t *testing.T) {
	j := statustest.New(1, 1)
	server, root := serve(t, j)
	_, body := request(t, "GET", root+"updates?token=sesame", "")
	j.Fail(status.Failed, errors.New("the end"))
	server.Close()
	var last status.Report
	for lines := bufio.NewScanner(body); lines.Scan(); {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && json.Unmarshal(data, &last) != nil {
			t.Fatalf("%s", data)
		}
	}
	if last.State != status.Failed || last.Error != "the end" {
		t.Errorf("%+v", last.Summary)
	}
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	const name = "a \"b\"\\\n\xff"
	j := statustest.New(3, 1)
	j.Join("a")
	j.End("a", task.Result{Counters: task.Counters{name: 42}})
	var text bytes.Buffer
	writeMetrics(&text, j.Summary())
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(&text)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for key, family := range families {
		for _, m := range family.Metric {
			labels := []string{key}
			for _, l := range m.Label {
				labels = append(labels, l.GetValue())
			}
			got[strings.Join(labels, " ")] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
		}
	}
	for key, want := range map[string]float64{
		"quern_tasks 0 map completed": 1, "quern_tasks 0 reduce idle": 1, "quern_done_bytes 0 map": statustest.SplitSize,
		"quern_workers usable": 1, "quern_attempts_total succeeded": 1, "quern_job_counter " + status.Harmless(name): 42,
	} {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
}

func TestTextCannotEndTheDataInAReport(t *testing.T) {
	const text = `</script><!-- {{script}} <b>`
	j := statustest.New(1, 0)
	j.Fail(status.Failed, errors.New(text))
	report := j.Report()
	var html bytes.Buffer
	if err := WriteHTML(&html, &report); err != nil {
		t.Fatal(err)
	}
	_, data, _ := strings.Cut(html.String(), `type="application/json">`)
	data, _, _ = strings.Cut(data, "<")
	var got status.Report
	if err := json.Unmarshal([]byte(data), &got); err != nil || got.Error != text || !IsReport(&html) {
		t.Errorf("%q, %v", got.Error, err)
	}
}
