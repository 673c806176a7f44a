"use strict";
// The charts of pending jobs and of utilization. The page has every change of
// both, so a mean and a maximum are worked out for whatever is in view.

// summarize returns the mean and the maximum of [time, value] steps over a stretch of time.
function summarize(steps, from, to) {
  let low = 0, high = steps.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    [low, high] = steps[middle][0] <= from ? [middle, high] : [low, middle - 1];
  }
  let area = 0, highest = 0;
  for (let i = low; i < steps.length && steps[i][0] < to; i++) {
    area += steps[i][1] * (Math.min(to, steps[i + 1]?.[0] ?? to) - Math.max(from, steps[i][0]));
    highest = Math.max(highest, steps[i][1]);
  }
  return { from, to, mean: area / (to - from), highest };
}

// roundUp returns a round, even number that is no less than a value.
function roundUp(value) {
  const scale = 10 ** Math.max(0, Math.floor(Math.log10(value)) - 1);
  return [2, 4, 6, 8, 10, 12, 14, 16, 20, 30, 40, 50, 60, 80, 100].find(n => n * scale >= value) * scale;
}

function setUpSeries(figure, { steps, spell, top }) {
  const alone = data.series.length === 1;
  const svgElement = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    return made;
  };
  const svg = figure.querySelector(".plot").appendChild(svgElement("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" }));
  figure.querySelector(".legend").append(legendItem("c0", "mean"), legendItem("c0 highest", "maximum"));
  figure.querySelector(".legend").hidden = !alone;
  let columns; // for each series, its summaries from left to right

  function draw(width) {
    const length = Math.ceil((view.to - view.from) / Math.max(1, width / 3));
    columns = data.series.map((series, i) => {
      const parts = [], end = Math.min(view.to, series.to);
      for (let from = Math.max(view.from, series.from); from < end; from += length) {
        parts.push(summarize(steps[i], from, Math.min(from + length, end)));
      }
      return parts;
    });
    const ceiling = top(Math.max(0, ...columns.flat().map(part => part.highest)));
    const outline = (parts, key) => `M${1000 * xOf(parts[0].from)} 100` +
      parts.map(part => `V${100 - 100 * part[key] / ceiling}H${1000 * xOf(part.to)}`).join("") + "V100";
    const paths = key => columns.flatMap((parts, i) =>
      parts.length ? svgElement("path", { class: `${key} c${i % 8}${alone ? " alone" : ""}`, d: outline(parts, key) }) : []);
    svg.replaceChildren(svgElement("path", { class: "rule", d: "M0 50h1000" }), ...paths("highest"), ...paths("mean"));
    figure.querySelector(".note").textContent = `Each step stands for ${duration(length)}: ` +
      (alone ? "the solid part is its mean, and the faint part its maximum." : "the solid line is its mean, and the faint line its maximum.");
    return [[0, spell(ceiling)], [0.5, spell(ceiling / 2)], [1, spell(0)]];
  }

  function describe({ x }) {
    const at = timeAt(x);
    const lines = columns.flatMap((parts, i) => {
      const part = parts.find(p => p.from <= at && at <= p.to), { name } = data.series[i];
      return part ? `${name ? name + ", " : ""}${when(part.from)} to ${when(part.to)}: mean ${spell(part.mean)}, maximum ${spell(part.highest)}` : [];
    });
    return { lines: lines.length ? lines : [`${when(at)} is outside the measured time.`] };
  }

  setUpPlot(figure, { draw, describe });
}

function statePeaks(paragraph) {
  paragraph.append(...data.series.map(({ name, pending }) => {
    const [at, jobs] = pending.reduce((peak, step) => step[1] > peak[1] ? step : peak);
    if (jobs === 0) {
      return element("div", {}, `${name ? name + ": no" : "No"} job had to wait.`);
    }
    const reach = Math.min(DAY, (data.opening.to - data.opening.from) / 20);
    const button = linkButton("Zoom to it", () => showAround(at - reach, at + reach));
    button.classList.add("screen");
    return element("div", {}, `${name ? name + ": the" : "The"} peak is ${count(jobs, "job")}, at ${when(at)}. `, button);
  }));
}

function setUpSeriesCharts() {
  statePeaks(byId("pending").querySelector(".peak"));
  setUpSeries(byId("pending"), {
    steps: data.series.map(series => series.pending),
    spell: jobs => String(Math.round(10 * jobs) / 10),
    top: roundUp,
  });
  setUpSeries(byId("busy"), {
    steps: data.series.map(({ busy, slots }) => busy.map(([at, used]) => [at, slots ? used / slots : 0])),
    spell: share => Math.round(100 * share) + "%",
    top: highest => Math.max(1, highest),
  });
}
