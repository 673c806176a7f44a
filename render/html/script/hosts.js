"use strict";
// The chart of jobs on hosts. It is a canvas, since a log has too many jobs for
// an element each. Its colours suit both the light and the dark theme.

function hatching(context, colour, rising) {
  const size = 7, tile = element("canvas", { width: size, height: size }), pen = tile.getContext("2d");
  pen.fillStyle = colour;
  for (let i = 0; i < size; i++) {
    pen.fillRect(i, rising ? size - 1 - i : i, 1, 1);
  }
  return context.createPattern(tile, "repeat");
}

// classColour returns the colour that page.css gives to a class.
function classColour(className) {
  const probe = document.body.appendChild(element("i", { className }));
  const colour = getComputedStyle(probe).getPropertyValue("--c");
  probe.remove();
  return colour;
}

function setUpHostChart() {
  const { names, runs, closed, users } = data.hosts, OTHERS = 8;
  const figure = byId("hosts"), plot = figure.querySelector(".plot");
  const canvas = plot.appendChild(element("canvas")), context = canvas.getContext("2d");
  const palette = Array.from({ length: OTHERS + 1 }, (_, i) => classColour("c" + i));
  const colourOf = job => users.includes(job.user) ? users.indexOf(job.user) : OTHERS;
  const era = (name, text) => plot.appendChild(element("div", { className: "era " + name }, element("span", {}, text)));
  const before = era("before", "before the load"), future = era("future", "now");
  const rows = () => view.bottom - view.top, inView = item => item.from < view.to && item.to > view.from;
  let height;

  figure.querySelector(".legend").append(...[
    ...users.map((user, i) => legendItem("c" + i, user)),
    runs.some(run => colourOf(data.jobs[run.job]) === OTHERS) && legendItem("c" + OTHERS, "other users"),
    runs.some(run => run.promised) && legendItem("promised", "promised"),
    closed.some(c => !c.reserved) && legendItem("out", "down, drained or absent"),
    closed.some(c => c.reserved) && legendItem("reserved", "reserved"),
  ].filter(Boolean));

  // eachBox calls back with an item's rectangles, in pixels.
  function eachBox(item, width, visit) {
    const x = width * xOf(item.from), w = width * xOf(item.to) - x, rowHeight = height / rows();
    for (const [top, bottom] of item.bands) {
      if (bottom > view.top && top < view.bottom) {
        visit(x, (top - view.top) * rowHeight, w, (bottom - top) * rowHeight);
      }
    }
  }

  function drawRun(run, width) {
    const job = data.jobs[run.job], colour = palette[colourOf(job)], strength = found && !found.has(job) ? 0.1 : 1;
    // A job that was searched for must be seen, however short it is.
    const least = found?.has(job) ? 2 : 0;
    let labelled = strength < 1;
    context.fillStyle = context.strokeStyle = colour;
    eachBox(run, width, (x, y, w, h) => {
      context.globalAlpha = strength * (run.promised ? 0.22 : 1);
      context.fillRect(x, y, Math.max(least, w > 4 ? w - 0.6 : w), Math.max(least, h > 3 ? h - 0.6 : h));
      context.globalAlpha = strength;
      if (run.promised) {
        context.strokeRect(x, y, w, h);
      }
      if (!labelled && h >= 12 && w > 8 * (job.id.length + 1)) {
        labelled = true;
        context.fillStyle = run.promised ? colour : "#fff";
        context.fillText(job.id, x + w / 2, y + h / 2);
        context.fillStyle = colour;
      }
    });
  }

  function draw(width) {
    const sharpness = Math.max(devicePixelRatio, printing() ? 2 : 1);
    height = clamp(26 * names.length, 52, printing() ? 370 : 440);
    plot.style.height = height + "px";
    Object.assign(canvas, { width: width * sharpness, height: height * sharpness });
    context.scale(sharpness, sharpness);
    Object.assign(context, { font: "12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#8792a240" });
    context.setLineDash([4, 2]);
    const every = Math.ceil(15 * rows() / height), labels = [];
    for (let row = 0; row < rows(); row += every > 2 ? 2 * every : every) {
      labels.push([(row + 0.5) / rows(), names[view.top + row]]);
      context.fillRect(0, row * height / rows(), width, 0.5);
    }
    const reserved = hatching(context, "#8792a2", false), out = hatching(context, "#d0453a", true);
    for (const closure of closed.filter(inView)) {
      context.fillStyle = closure.reserved ? reserved : out;
      eachBox(closure, width, (x, y, w, h) => context.fillRect(x, y, w, Math.max(1, h)));
    }
    runs.filter(inView).forEach(run => drawRun(run, width));
    placed(before, { width: percent(xOf(data.began)) }).hidden = data.began <= view.from;
    placed(future, { left: percent(xOf(data.now)), right: 0 }).hidden = data.now < view.from || data.now >= view.to;
    figure.querySelector(".note").textContent = note();
    return labels;
  }

  function note() {
    const later = runs.filter(run => run.promised && run.from >= view.to).length;
    return [
      "A job's height is its share of a host's slots.",
      view.from < data.began && "Before the load only the jobs that the input lists are known, and hosts are drawn in the state that it gives them.",
      view.to > data.now && "Past now, jobs are drawn up to their time limits.",
      later && `${count(later, "promise")} ${later === 1 ? "lies" : "lie"} past the right edge.`,
      found && "Jobs that do not match the search are faint.",
    ].filter(Boolean).join(" ");
  }

  function describe(point) {
    const at = timeAt(point.x), y = Math.min(view.top + point.y * rows(), view.bottom - 1e-6);
    const covers = item => item.from <= at && at < item.to && item.bands.some(([top, bottom]) => top <= y && y < bottom);
    const run = runs.findLast(covers), place = `${names[Math.floor(y)]} at ${when(at)}`;
    if (run) {
      const job = data.jobs[run.job];
      return { job, lines: [heading(job), place + (run.promised ? ": promised" : "")] };
    }
    const labels = closed.filter(covers).map(closure => closure.label);
    return { lines: [`${place}: ${labels.join("; ") || (at < data.began ? "not known" : "no job here")}`] };
  }

  setUpPlot(figure, { draw, describe, rows });
}
