
const color = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name);

// surface clears a canvas, and returns a context that draws in CSS pixels.
function surface(canvas, height) {
  canvas.style.height = height + "px";
  const width = canvas.clientWidth;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  return { pen, width };
}

function write(pen, text, x, y, align, ink = "faint") {
  Object.assign(pen, { textAlign: align, fillStyle: color(ink) });
  pen.fillText(text, x, y);
}

function fillLegend(id, entries) {
  replace($(id), ...entries.map(({ name, label, mark }) => {
    const swatch = element("i", "", mark ?? "");
    swatch.style.background = `var(--${name})`;
    return element("li", "", swatch, label);
  }));
}

const timeSteps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

// drawTimeAxis rules the area above bottom, and labels the lines below it.
function drawTimeAxis(pen, from, to, left, right, bottom) {
  const least = ((to - from) * 70) / (right - left);
  const step = timeSteps.find((s) => s >= least) ?? Math.ceil(least / 3600) * 3600;
  for (let i = Math.ceil(from / step); i * step <= to; i++) {
    const t = i * step, x = Math.round(left + ((t - from) / (to - from)) * (right - left));
    pen.fillStyle = color("line");
    pen.fillRect(x, 0, 1, bottom + 3);
    const label = step < 1 || t === 0 ? `${+t.toFixed(3)}s` : step < 60 && t >= 3600 ? `${duration(t)}${t % 60}s` : duration(t);
    write(pen, label, x, bottom + 12, x > right - 20 ? "right" : "center");
  }
}

// drawByteAxis returns the function from a value to its height on the canvas.
function drawByteAxis(pen, most, suffix, left, right, bottom) {
  const step = 2 ** Math.ceil(Math.log2(Math.max(most, 4) / 4)), top = step * Math.max(Math.ceil(most / step), 1);
  const y = (value) => bottom - (value / top) * (bottom - 8);
  for (let value = 0; value <= top; value += step) {
    pen.fillStyle = color("line");
    pen.fillRect(left, Math.round(y(value)), right - left, 1);
    write(pen, value ? bytes(value) + suffix : "0", left - 6, y(value), "right");
  }
  return y;
}

// rates smooths over a few samples, as progress arrives in bursts.
function rates(samples, series) {
  return samples.map((sample, i) => {
    const before = samples[Math.max(i - 2, 0)], after = samples[Math.min(i + 1, samples.length - 1)];
    return [sample.time, (after[series] - before[series]) / (after.time - before.time || 1)];
  });
}

function drawThroughput({ throughput, elapsed }) {
  const { pen, width } = surface($("throughput"), 150), left = 72, bottom = 128;
  const lines = ["map", "reduce"].map((series) => [series, rates(throughput, series)]);
  drawTimeAxis(pen, 0, elapsed, left, width, bottom);
  const y = drawByteAxis(pen, Math.max(...lines.flatMap(([, points]) => points.map((p) => p[1]))), "/s", left, width, bottom);
  for (const [series, points] of lines) {
    pen.beginPath();
    for (const [time, rate] of points) pen.lineTo(left + (time / elapsed) * (width - left), y(rate));
    Object.assign(pen, { strokeStyle: color(series), lineWidth: 2, lineJoin: "round" });
    pen.stroke();
  }
}

// drawPartitions lets the largest show where many share a pixel.
function drawPartitions(sizes, largest) {
  const { pen, width } = surface($("partitions"), 130), left = 62, bottom = 110;
  const y = drawByteAxis(pen, largest, "", left, width, bottom), each = (width - left) / sizes.length;
  const columns = Math.min(sizes.length, Math.floor(width - left)), tallest = new Float64Array(Math.max(columns, 0));
  sizes.forEach((size, i) => {
    const column = Math.floor((i * columns) / sizes.length);
    tallest[column] = Math.max(tallest[column], size);
  });
  const pitch = (width - left) / columns, gap = pitch > 4 ? pitch / 5 : 0;
  pen.fillStyle = color("reduce");
  tallest.forEach((size, i) => pen.fillRect(left + i * pitch + gap / 2, y(size), pitch - gap, bottom - y(size)));
  for (let i = 0; i < sizes.length; i += Math.max(Math.ceil((sizes.length > 100 ? 60 : 28) / each), 1)) {
    write(pen, number(i), left + (i + 0.5) * each, bottom + 12, "center");
  }
}
