
// The looks of attempts, from the back to the front. Marks tell them apart without color.
const looks = [
  { name: "prepare", label: "survey or sample" },
  { name: "map", label: "map" },
  { name: "reduce", label: "reduce" },
  { name: "dropped", label: "called off", mark: "–" },
  { name: "again", label: "run again", mark: "R" },
  { name: "backup", label: "backup", mark: "B" },
  { name: "lost", label: "lost", mark: "!" },
  { name: "failed", label: "failed", mark: "×" },
];

function lookOf({ outcome, backup, redo, phase }) {
  if (["failed", "hung", "fatal", "host-fault", "retry"].includes(outcome)) return "failed";
  if (["lost", "fetch-missing", "fetch-timed-out", "no-input"].includes(outcome)) return "lost";
  if (backup) return "backup";
  if (outcome !== "succeeded" && outcome !== "running") return "dropped";
  if (redo) return "again";
  return phase === "map" || phase === "reduce" ? phase : "prepare";
}

// A Timeline draws a lane for each worker slot, and tells onSelect of the attempt that the user picks.
class Timeline {
  left = 120; // the room for the workers' names
  span = null; // [from, to] while zoomed in
  selected = null;
  attempts = [];

  constructor(canvas, onSelect) {
    Object.assign(this, { canvas, onSelect });
    canvas.onpointerdown = (e) => { this.dragFrom = e.offsetX; canvas.setPointerCapture(e.pointerId); };
    canvas.onpointerup = (e) => this.release(e.offsetX, e.offsetY);
    canvas.onkeydown = (e) => this.press(e);
  }

  show(report, attempts) {
    Object.assign(this, { report, attempts, firstLane: new Map(), lanes: 0 });
    for (const worker of report.workers) {
      this.firstLane.set(worker.id, this.lanes);
      this.lanes += worker.slots;
    }
    this.laneHeight = Math.min(26, 520 / Math.max(this.lanes, 1));
    this.draw();
  }

  get range() { return this.span ?? [0, Math.max(this.report.elapsed, 0.001)]; }
  lane(attempt) { return this.firstLane.get(attempt.worker) + attempt.slot; }

  time(x) {
    const [from, to] = this.range;
    return from + ((x - this.left) / (this.canvas.clientWidth - this.left)) * (to - from);
  }

  draw() {
    const bottom = Math.max(this.lanes, 1) * this.laneHeight, [from, to] = this.range;
    const { pen, width } = surface(this.canvas, Math.ceil(bottom) + 22);
    const x = (t) => this.left + (Math.min(Math.max(t - from, 0), to - from) / (to - from)) * (width - this.left);
    drawTimeAxis(pen, from, to, this.left, width, bottom);
    this.drawWorkers(pen, x, width);

    const byLook = Map.groupBy(this.attempts.filter((a) => a.end >= from && a.start <= to), (a) => a.look);
    const present = looks.filter((look) => byLook.has(look.name));
    for (const look of present) this.drawAttempts(pen, x, look, byLook.get(look.name));
    fillLegend("legend", present);
    const selected = this.current;
    if (selected && selected.end >= from && selected.start <= to) {
      Object.assign(pen, { strokeStyle: color("ink"), lineWidth: 2 });
      pen.strokeRect(...this.box(selected, x, 3));
    }
  }

  drawWorkers(pen, x, width) {
    const lostAt = new Map(this.report.events.filter((e) => e.kind === "worker-lost").map((e) => [e.worker, e.time]));
    for (const worker of this.report.workers) {
      const top = this.firstLane.get(worker.id) * this.laneHeight, height = worker.slots * this.laneHeight;
      const lost = worker.state === "gone" && lostAt.has(worker.id), from = lost ? x(lostAt.get(worker.id)) : width;
      Object.assign(pen, { fillStyle: color("lost"), globalAlpha: 0.14 });
      pen.fillRect(from, top, width - from, height);
      pen.globalAlpha = 1;
      if (height < 12) continue;
      pen.fillStyle = color("line");
      pen.fillRect(0, Math.round(top + height) - 1, width, 1);
      const name = visible(worker.id.length > 17 ? "…" + worker.id.slice(-16) : worker.id);
      write(pen, name, 0, top + height / 2, "left", lost ? "warn" : "ink");
      if (width - from > 90) write(pen, "worker lost", from + 10, top + height / 2, "left", "warn");
    }
  }

  box(attempt, x, leastWidth) {
    const left = x(attempt.start), width = x(attempt.end) - left, margin = this.laneHeight > 8 ? 2 : 0;
    return [left, this.lane(attempt) * this.laneHeight + margin, Math.max(width - (width > 3 ? 1 : 0), leastWidth), this.laneHeight - 2.5 * margin];
  }

  // drawAttempts skips those that would paint the same pixels again, which keeps 100,000 quick.
  drawAttempts(pen, x, look, attempts) {
    const painted = new Float64Array(this.lanes), fill = color(look.name);
    pen.fillStyle = fill;
    for (const attempt of attempts) {
      const lane = this.lane(attempt), edge = Math.floor(x(attempt.end));
      if (painted[lane] === edge) continue;
      painted[lane] = edge;
      const [left, top, width, height] = this.box(attempt, x, look.mark ? 4 : 1.5);
      pen.globalAlpha = attempt.outcome === "running" ? 0.6 : 1;
      pen.fillRect(left, top, width, height);
      pen.globalAlpha = 1;
      if (look.mark && width >= 10 && height >= 12) {
        write(pen, look.mark, left + width / 2, top + height / 2 + 1, "center", look.name === "dropped" ? "ink" : "card");
        pen.fillStyle = fill;
      }
    }
  }

  release(x, y) {
    if (Math.abs(x - this.dragFrom) > 6) this.setSpan(this.time(Math.min(x, this.dragFrom)), this.time(Math.max(x, this.dragFrom)));
    else this.pick(Math.floor(y / this.laneHeight), this.time(x));
  }

  // pick selects the attempt in a lane that is nearest to a time.
  pick(lane, time) {
    const distance = (a) => Math.max(a.start - time, time - a.end, 0);
    const candidates = this.attempts.filter((a) => this.lane(a) === lane);
    if (candidates.length) this.onSelect(candidates.reduce((a, b) => (distance(b) < distance(a) ? b : a)));
    return candidates.length > 0;
  }

  press(event) {
    const action = {
      ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1), ArrowUp: () => this.climb(-1), ArrowDown: () => this.climb(1),
      "+": () => this.zoom(0.5), "-": () => this.zoom(2),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || !this.attempts.length) return;
    event.preventDefault();
    if (this.selected || !event.key.startsWith("Arrow")) action();
    else this.onSelect(this.attempts[0]);
  }

  get current() { return this.attempts.find((a) => a.id === this.selected); }

  step(by) {
    const current = this.current, lane = this.attempts.filter((a) => this.lane(a) === this.lane(current));
    this.onSelect(lane[lane.indexOf(current) + by] ?? current);
  }

  climb(by) {
    const current = this.current;
    for (let lane = this.lane(current) + by; lane >= 0 && lane < this.lanes; lane += by) {
      if (this.pick(lane, (current.start + current.end) / 2)) return;
    }
  }

  // select brings an attempt into view.
  select(attempt) {
    this.selected = attempt.id;
    const [from, to] = this.range;
    if (attempt.end < from || attempt.start > to) this.zoom(1);
    else this.draw();
  }

  zoom(factor) {
    const [from, to] = this.range, { start, end } = this.current ?? { start: from, end: to };
    const middle = (start + end) / 2, half = ((to - from) * factor) / 2;
    const first = Math.max(Math.min(middle - half, this.report.elapsed - 2 * half), 0);
    this.setSpan(first, first + 2 * half);
  }

  setSpan(from, to) {
    from = Math.max(from, 0);
    this.span = from === 0 && to >= this.report.elapsed ? null : [from, Math.max(to, from + 0.002)];
    this.draw();
  }
}
