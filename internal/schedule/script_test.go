package schedule_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quern/quern/internal/schedule"
)

var updateFlag = flag.Bool("update", false, "rewrite the expected output in testdata")

// TestScripts plays each script in testdata, whose README describes the format.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := strings.ReplaceAll(string(text), "\r\n", "\n")
			got := play(t, want)
			if *updateFlag {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if got != want {
				t.Errorf("%s differs (to see how, run with -update and diff); got:\n%s", path, got)
			}
		})
	}
}

// player is a shell whose events come from a script and whose commands are printed.
type player struct {
	t         *testing.T
	out       strings.Builder
	scheduler *schedule.Scheduler
	config    schedule.Config
	now       time.Duration

	round   schedule.Round // with the journal in Restored
	assigns map[schedule.AttemptID]schedule.Assign
	last    map[schedule.Ask]schedule.AttemptID // by an Ask without Last
	beats   map[schedule.WorkerID]schedule.Heartbeat

	// The line being played.
	args    []string
	options map[string]string
}

// play returns the script with the output that it really gives.
func play(t *testing.T, script string) string {
	p := &player{
		t:       t,
		assigns: map[schedule.AttemptID]schedule.Assign{},
		last:    map[schedule.Ask]schedule.AttemptID{},
		beats:   map[schedule.WorkerID]schedule.Heartbeat{},
	}
	events := map[string]func(){
		"new": p.create, "restart": p.restart, "round": p.startRound, "join": p.join, "ask": p.ask,
		"heartbeat": p.heartbeat, "report": p.report, "done": p.done, "wait": p.wait,
		"locations": p.locations, "status": p.status,
		"pause":           func() { p.now += p.duration(p.args[0]) },
		"lose":            func() { p.scheduler.Lose(p.now, p.args[0], "connection reset") },
		"no-more-workers": func() { p.scheduler.NoMoreWorkers(p.now) },
	}
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		p.out.WriteString(line)
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		if events[words[0]] == nil {
			t.Fatalf("unknown event: %s", line)
		}
		p.args, p.options = nil, map[string]string{}
		for _, word := range words[1:] {
			if name, value, ok := strings.Cut(word, "="); ok {
				p.options[name] = value
			} else {
				p.args = append(p.args, word)
			}
		}
		events[words[0]]()
		p.printCommands()
		if len(p.options) > 0 {
			t.Fatalf("unknown options %v: %s", p.options, line)
		}
	}
	return p.out.String()
}

func (p *player) create() {
	p.config = schedule.Config{
		Epoch:         1,
		MaxAttempts:   p.number(p.option("max-attempts", "0")),
		WorkerTimeout: p.duration(p.option("worker-timeout", "0")),
		TaskTimeout:   p.duration(p.option("task-timeout", "0")),
		ResumeGrace:   p.duration(p.option("grace", "0")),
		Backups:       p.option("backups", "") == "on",
		MoreWorkers:   p.option("more-workers", "") == "yes",
	}
	p.scheduler = schedule.New(p.config)
}

func (p *player) restart() {
	p.config.Epoch++
	p.config.MoreWorkers = true
	p.round.Restored = p.round.Restored[:len(p.round.Restored)-p.number(p.option("torn", "0"))]
	p.scheduler = schedule.New(p.config)
	p.scheduler.StartRound(p.now, p.round)
}

func (p *player) startRound() {
	p.round = schedule.Round{
		Maps:    make([]schedule.Split, p.number(p.option("maps", ""))),
		Reduces: p.number(p.option("reduces", "")),
	}
	for i, hosts := range p.list("replicas") {
		p.round.Maps[i].Hosts = strings.Split(hosts, "+")
	}
	p.scheduler.StartRound(p.now, p.round)
}

// join also has each slot ask.
func (p *player) join() {
	host, slots, held := p.option("host", ""), p.number(p.option("slots", "1")), p.attempts("held")
	for _, id := range p.args {
		p.scheduler.Join(p.now, schedule.Join{Worker: id, Host: cmp.Or(host, id), Slots: slots, Held: held})
		for slot := range slots {
			p.askFor(id, slot)
		}
	}
}

func (p *player) ask() {
	slot := p.number(p.option("slot", "0"))
	if last := p.option("last", ""); last != "" {
		p.last[schedule.Ask{Worker: p.args[0], Slot: slot}] = p.attempt(last)
	}
	p.askFor(p.args[0], slot)
}

func (p *player) askFor(worker schedule.WorkerID, slot int) {
	ask := schedule.Ask{Worker: worker, Slot: slot}
	ask.Last = p.last[ask]
	if !p.scheduler.Ask(p.now, ask) {
		p.print("%s must join", worker)
	}
}

func (p *player) heartbeat() {
	beat := schedule.Heartbeat{Worker: p.args[0], Held: p.attempts("held")}
	done, total, _ := strings.Cut(p.option("bytes", "0/0"), "/")
	progress := schedule.Progress{
		Done: int64(p.number(done)), Total: int64(p.number(total)),
		Activity: uint64(p.number(p.option("activity", "0"))),
		Fetched:  p.option("fetched", "") == "yes",
	}
	for _, progress.Attempt = range p.attempts("running") {
		beat.Running = append(beat.Running, progress)
	}
	if seq := p.option("seq", ""); seq != "" {
		beat.Seq = uint64(p.number(seq))
		p.scheduler.Heartbeat(p.now, beat)
		return
	}
	p.sendBeat(beat)
}

func (p *player) sendBeat(beat schedule.Heartbeat) {
	beat.Seq = p.beats[beat.Worker].Seq + 1
	p.beats[beat.Worker] = beat
	if !p.scheduler.Heartbeat(p.now, beat) {
		p.print("%s must join", beat.Worker)
	}
}

// report is followed by an Ask from the attempt's slot.
func (p *player) report() {
	report := schedule.Report{
		Attempt: p.attempt(p.args[0]),
		Digest:  uint64(p.number(p.option("digest", "0"))),
		Bytes:   int64(p.number(p.option("bytes", "0"))),
		Sources: p.attempts("sources"),
		Error:   strings.Join(p.args[2:], " "),
	}
	for report.Outcome.String() != p.args[1] {
		report.Outcome++
	}
	p.scheduler.Report(p.now, report)
	p.printCommands()
	from := p.assigns[report.Attempt]
	p.askFor(from.Worker, from.Slot)
}

func (p *player) done() {
	for _, id := range p.args {
		p.args = []string{id, "succeeded"}
		p.report()
	}
}

func (p *player) wait() {
	alive := p.list("alive")
	for end := p.now + p.duration(p.args[0]); p.now < end; {
		p.now += schedule.TickInterval
		p.scheduler.Tick(p.now)
		for _, id := range alive {
			beat := p.beats[id]
			beat.Worker = id
			p.sendBeat(beat)
		}
	}
}

func (p *player) locations() {
	first, limit := p.number(p.option("first", "0")), p.number(p.option("limit", "100"))
	page, ok := p.scheduler.Locations(p.attempt(p.args[0]), first, limit)
	if !ok {
		p.print("not available")
	}
	for i, at := range page {
		p.print("map %d is %v on %s", first+i, at.Attempt, at.Worker)
	}
}

// option takes a name=value word out of the line.
func (p *player) option(name, otherwise string) string {
	defer delete(p.options, name)
	return cmp.Or(p.options[name], otherwise)
}

func (p *player) list(name string) []string {
	return strings.FieldsFunc(p.option(name, ""), func(r rune) bool { return r == ',' })
}

func (p *player) attempts(name string) (ids []schedule.AttemptID) {
	for _, id := range p.list(name) {
		ids = append(ids, p.attempt(id))
	}
	return ids
}

func (p *player) attempt(text string) schedule.AttemptID {
	epoch, n, _ := strings.Cut(text, "-")
	return schedule.AttemptID(p.number(epoch))<<32 | schedule.AttemptID(p.number(cmp.Or(n, "0")))
}

func (p *player) number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		p.t.Fatal(err)
	}
	return n
}

func (p *player) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		p.t.Fatal(err)
	}
	return d
}

func (p *player) print(format string, args ...any) {
	fmt.Fprintf(&p.out, "    "+format+"\n", args...)
}
