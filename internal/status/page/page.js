
const rowsPerPage = 20;
const attemptsByID = new Map();
const timeline = new Timeline($("timeline"), select);
let report, attempts = [], firstRow = 0;

const label = (stage, phase) => (report.job.stages > 1 ? `stage ${stage + 1} ${phase}` : phase);
const taskName = (a) => `${label(a.stage, a.phase)} ${a.task}`;
const isFinal = () => report.state !== "planning" && report.state !== "running";

// receive takes in a report, which lacks the attempts that earlier ones saw end.
function receive(next) {
  report = next;
  for (const a of report.attempts) attemptsByID.set(a.id, Object.assign(a, { look: lookOf(a), order: +a.id.split("-")[1] }));
  attempts = [...attemptsByID.values()].sort((a, b) => a.order - b.order);
  render();
}

function render() {
  if (!report || document.hidden && !isFinal()) return;
  const sections = {
    error: report.error, findings: report.findings.length, partitions: report.partitions.length,
    counters: Object.keys(report.counters).length, events: report.events.length, skipped: report.skipped.length,
  };
  for (const [name, content] of Object.entries(sections)) $(name + "-section").hidden = !content;
  renderHeader();
  renderPhases();
  timeline.show(report, attempts);
  renderDetail();
  renderWorkers();
  drawThroughput(report);
  renderPartitions();
  renderLists();
  renderAttempts();
}

function setState(state, tone) {
  setText("state", state);
  $("state").className = "pill " + tone;
  document.title = visible(`${report?.job.name ?? "Quern"}: ${state}`);
}

function renderHeader() {
  setText("name", report.job.name);
  setState(report.state, { succeeded: "good", failed: "bad", interrupted: "warn" }[report.state] ?? "busy");
  setText("elapsed", `${isFinal() ? "after" : "for"} ${duration(report.elapsed)}`);
  setText("waiting", report.waiting && `Waiting for ${report.waiting}`);
  $("command").hidden = report.job.name.split(" ").length > report.job.args.length; // the name says it all
  setText("command", [report.job.name.split(" ")[0], ...report.job.args].join(" "));
  setText("error", report.error);
}

function progressBar(phase) {
  const fill = element("div"), bar = element("div", "bar", fill);
  fill.style.width = 100 * phase.progress + "%";
  fill.style.background = `var(--${{ map: "map", reduce: "reduce" }[phase.name] ?? "prepare"})`;
  return bar;
}

function renderPhases() {
  fillTable("phases", report.phases, [
    ["Phase", (p) => label(p.stage, p.name)],
    ["", progressBar],
    ["Done", (p) => Math.floor(100 * p.progress) + "%", "number"],
    ["Idle", (p) => number(p.idle), "number"],
    ["Running", (p) => number(p.running), "number"],
    ["Completed", (p) => `${number(p.completed)} of ${number(p.tasks)}`, "number"],
    ["Read", (p) => bytes(p.bytes), "number"],
    ["Rate", (p) => (p.rate ? bytes(p.rate) + "/s" : ""), "number"],
    ["Time", (p) => (p.left ? duration(Math.ceil(p.left)) + " left" : p.elapsed ? duration(p.elapsed) : ""), "number"],
  ]);
}

function health(worker) {
  if (worker.state === "usable") return element("span", worker.slow ? "warn" : "good", worker.slow ? "slow" : "healthy");
  const state = { gone: "lost", barred: "cut off" }[worker.state] ?? worker.state;
  return element("span", "bad", `${state}: ${firstLine(worker.reason)}`);
}

function renderWorkers() {
  fillTable("workers", report.workers, [
    ["Worker", (w) => w.id],
    ["Host", (w) => w.host],
    ["Health", health, "prose"],
    ["Slots in use", (w) => `${w.running} of ${w.slots}`, "number"],
    ["Tasks done", (w) => number(w.succeeded), "number"],
  ]);
}

function renderPartitions() {
  if (!report.partitions.length) return;
  const stages = $("stage");
  for (const { stage } of report.partitions.slice(stages.length)) stages.add(new Option(`Stage ${stage + 1}`, stage, true, true));
  stages.hidden = stages.length < 2;
  const { bytes: sizes, heaviest } = report.partitions[stages.selectedIndex];
  const known = Float64Array.from(sizes.filter((size) => size >= 0)).sort(), largest = known.at(-1) ?? 0;
  $("partitions").hidden = !known.length;
  if (known.length) drawPartitions(sizes, largest);
  setText("partition-sizes", known.length
    ? `${number(known.length)} of ${number(sizes.length)} are known. The median is ${bytes(known[(known.length - 1) >> 1])}; ` +
      `the largest is ${bytes(largest)}, in partition ${sizes.indexOf(largest)}.`
    : "A partition's size shows once its reduce has fetched it.");
  fillTable("keys", heaviest, [
    ["Heaviest key of a partition", (k) => k.key, "prose"],
    ["Partition", (k) => String(k.partition), "number"],
    ["Values", (k) => (k.atLeast ? "at least " : "") + number(k.values), "number"],
  ]);
}

function renderLists() {
  replace($("findings"), ...report.findings.map((f) => element("li", "", f.message)));
  const builtIn = ([name]) => name.startsWith("quern.");
  fillTable("counters", Object.entries(report.counters).sort((a, b) => builtIn(a) - builtIn(b)), [
    ["Name", (c) => c[0], "prose"],
    ["Value", (c) => number(c[1]), "number"],
  ]);
  fillTable("events", report.events, [["Time", (e) => duration(e.time)], ["What happened", (e) => e.message, "prose"]]);
  fillTable("skipped", report.skipped, [
    ["File", (s) => s.file, "prose"],
    ["Offset", (s) => number(s.offset), "number"],
    ["Reason", (s) => s.reason, "prose"],
  ]);
}

function outcome(a) {
  const tone = { failed: "bad", lost: "warn" }[a.look] ?? { succeeded: "good", running: "busy" }[a.outcome];
  return element("span", tone, a.outcome + (a.backup ? ", backup" : a.redo ? ", run again" : ""));
}

function matchingAttempts() {
  const filter = $("filter").value, words = $("search").value.trim().toLowerCase();
  const wanted = {
    notable: (a) => a.backup || a.redo || a.outcome !== "succeeded" && a.outcome !== "running",
    running: (a) => a.outcome === "running",
  }[filter] ?? (() => true);
  const mentions = (a) => [taskName(a), a.worker, a.outcome, a.input, a.error].join("\n").toLowerCase().includes(words);
  const rows = attempts.filter((a) => wanted(a) && (!words || mentions(a)));
  return filter === "slowest" ? rows.sort((a, b) => b.end - b.start - (a.end - a.start)) : rows;
}

function renderAttempts() {
  const rows = matchingAttempts();
  if (firstRow >= rows.length) firstRow = 0;
  const shown = rows.slice(firstRow, firstRow + rowsPerPage);
  setText("range", rows.length ? `${number(firstRow + 1)}–${number(firstRow + shown.length)} of ${number(rows.length)}` : "none");
  $("previous").disabled = firstRow === 0;
  $("next").disabled = firstRow + rowsPerPage >= rows.length;
  fillTable("attempts", shown, [
    ["Task", (a) => Object.assign(element("button", "", taskName(a)), { id: "attempt-" + a.id, value: a.id })],
    ["Worker", (a) => a.worker],
    ["Outcome", outcome],
    ["Start", (a) => duration(a.start), "number"],
    ["Took", (a) => duration(a.end - a.start), "number"],
    ["Size", (a) => (a.bytes ? bytes(a.bytes) : ""), "number"],
    ["Error, or else input", (a) => firstLine(a.error) || (a.input ?? ""), "prose"],
  ]);
}

function select(attempt) {
  timeline.select(attempt);
  renderDetail();
}

function renderDetail() {
  const a = attemptsByID.get(timeline.selected);
  $("detail").hidden = !a;
  if (!a) return;
  const block = (text) => text && element("pre", "", text);
  const facts = [
    ["Attempt", element("span", "", `${a.id}, at ${taskName(a)}: `, outcome(a))],
    ["Where", `${a.worker}, slot ${a.slot}, on ${a.host}${a.local ? ", which holds its input" : ""}`],
    ["When", `from ${duration(a.start)}, for ${duration(a.end - a.start)}`],
    ["Input", `${a.input ?? "partition " + a.task}${a.bytes ? ` (${bytes(a.bytes)})` : ""}`],
    ["Read", a.done > 0 && a.done < a.bytes && bytes(a.done)],
    ["Spills", a.spills && number(a.spills)],
    ["Error", block(a.error)],
    ["Log", block(a.log)],
  ];
  replace($("detail"), element("dl", "", ...facts.filter((f) => f[1]).flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)])));
}

function turnTo(row) {
  firstRow = row;
  renderAttempts();
}

function follow() {
  const updates = new EventSource("updates" + location.search);
  updates.onmessage = (message) => {
    receive(JSON.parse(message.data));
    if (isFinal()) updates.close();
  };
  updates.onerror = () => setState("out of contact", "warn");
}

$("filter").onchange = $("search").oninput = () => turnTo(0);
$("previous").onclick = () => turnTo(firstRow - rowsPerPage);
$("next").onclick = () => turnTo(firstRow + rowsPerPage);
$("stage").onchange = renderPartitions;
$("zoom-in").onclick = () => timeline.zoom(0.5);
$("zoom-out").onclick = () => timeline.zoom(2);
$("zoom-all").onclick = () => timeline.setSpan(0, Infinity);
$("attempts").onclick = ({ target }) => {
  if (!target.value) return;
  select(attemptsByID.get(target.value));
  $("detail").focus();
};
window.onresize = document.onvisibilitychange = matchMedia("(prefers-color-scheme: dark)").onchange = render;
fillLegend("throughput-legend", looks.slice(1, 3));

const embedded = JSON.parse($("report").textContent);
if (!embedded) follow();
else {
  receive(embedded);
  const culprit = report.state === "failed" && attempts.findLast((a) => a.look === "failed");
  if (culprit) select(culprit);
}
