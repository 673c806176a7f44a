"use strict";
// What the charts share: the time axis, zooming by a drag, and details by mouse, finger or keyboard.
// A point is {x, y}, in shares of the plot's width and height.

const timeAt = x => view.from + x * (view.to - view.from);
const xOf = at => clamp((at - view.from) / (view.to - view.from), 0, 1);
const percent = share => 100 * share + "%";

function placed(made, style) {
  Object.assign(made.style, style);
  return made;
}

function legendItem(className, text) {
  return element("li", {}, element("i", { className }), text);
}

function timeTicks(width) {
  const most = clamp(Math.floor(width / 95), 4, 10), length = view.to - view.from;
  const steps = [1, 5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 5 * DAY, 10 * DAY, 20 * DAY];
  let step = steps.find(s => s * most >= length) ?? 50 * DAY;
  while (step * most < length) {
    step *= 2;
  }
  const ticks = [];
  for (let at = Math.ceil((view.from + data.epoch) / step) * step - data.epoch; at <= view.to; at += step) {
    // A label at the very edge ends there, which leaves no room for it on a narrow chart.
    const atEdge = (1 - xOf(at)) * width < 20;
    if (!atEdge || width * step / length > 125) {
      ticks.push(placed(element("span", { className: atEdge ? "last" : "" }, tickLabel(at, step)), { left: percent(xOf(at)) }));
    }
  }
  return ticks;
}

function tickLabel(at, step) {
  if (!data.epoch) {
    return at < 0 ? when(at) : when(at).replace(/d(?=.)/, "d\n");
  }
  const [date, time] = dateAndTime(at);
  return step >= DAY ? date : `${step >= MINUTE ? time.slice(0, 5) : time}\n${date}`;
}

// setUpPlot has a figure drawn at each paint, and handles its pointer and keys. The chart has:
//   draw(width)      draws into the plot, and returns the labels of its left side, as [y, text]
//   describe(point)  returns {lines, job}: what is there, and the job if it is one
//   rows()           if it has rows, how many are in view
function setUpPlot(figure, chart) {
  const plot = figure.querySelector(".plot"), details = figure.querySelector(".details");
  const overlay = className => plot.appendChild(element("div", { className, hidden: true }));
  const selection = overlay("selection"), cursor = overlay("cursor"), tip = overlay("tip");
  const dot = cursor.appendChild(element("i", { hidden: !chart.rows }));
  let chosen = null, pressed = null;
  plot.ariaLabel = figure.querySelector("h3").textContent + " against time. The arrow keys read it.";

  painters.push(() => {
    const levels = chart.draw(plot.clientWidth).map(([y, text]) => placed(element("span", { title: text }, text), { top: percent(y) }));
    figure.querySelector(".levels").replaceChildren(...levels);
    figure.querySelector(".ticks").replaceChildren(...timeTicks(plot.clientWidth));
    cursor.hidden = true;
  });

  function choose(point) {
    chosen = point;
    cursor.hidden = false;
    cursor.style.left = percent(point.x);
    dot.style.top = percent(point.y);
    const { lines, job } = chart.describe(point);
    details.replaceChildren(...(job ? story(job) : lines.map(line => element("p", {}, line))));
  }

  function pointOf(event) {
    const box = plot.getBoundingClientRect();
    return { x: clamp((event.clientX - box.left) / box.width, 0, 1), y: clamp((event.clientY - box.top) / box.height, 0, 1) };
  }

  // dragged returns the box from the press to a point, or null if that is only a click.
  function dragged(point) {
    const wide = Math.abs(point.x - pressed.x) * plot.clientWidth > 8;
    const tall = chart.rows && Math.abs(point.y - pressed.y) * plot.clientHeight > 30;
    const [left, right] = wide ? [pressed.x, point.x].sort((a, b) => a - b) : [0, 1];
    const [top, bottom] = tall ? [pressed.y, point.y].sort((a, b) => a - b) : [0, 1];
    return wide || tall ? { left, right, top, bottom } : null;
  }

  plot.onpointerdown = event => {
    if (event.button === 0) {
      pressed = pointOf(event);
      plot.setPointerCapture(event.pointerId);
    }
  };
  plot.onpointermove = event => {
    const point = pointOf(event), box = pressed && dragged(point);
    selection.hidden = !box;
    tip.hidden = Boolean(pressed) || event.pointerType !== "mouse";
    if (box) {
      placed(selection, { left: percent(box.left), width: percent(box.right - box.left), top: percent(box.top), height: percent(box.bottom - box.top) });
    } else if (!tip.hidden) {
      tip.textContent = chart.describe(point).lines.join("\n");
      placed(tip, { top: percent(point.y), left: point.x < 0.5 ? percent(point.x) : "", right: point.x < 0.5 ? "" : percent(1 - point.x) });
    }
  };
  plot.onpointerup = event => {
    if (!pressed) {
      return;
    }
    const point = pointOf(event), box = dragged(point), hosts = view.bottom - view.top;
    if (box) {
      show({ from: timeAt(box.left), to: timeAt(box.right), top: view.top + box.top * hosts, bottom: view.top + box.bottom * hosts });
    } else {
      choose(point);
    }
    release();
  };
  function release() {
    pressed = null;
    selection.hidden = tip.hidden = true;
  }
  plot.onpointercancel = plot.onpointerleave = release;

  plot.onkeydown = event => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!move || event.altKey || event.metaKey || move[1] && !chart.rows) {
      return;
    }
    event.preventDefault();
    // Few hosts are read a quarter at a time, since several jobs may share one.
    const rows = chart.rows?.() ?? 1, down = 1 / (rows > 40 ? rows : 4 * rows), from = chosen ?? { x: 0.5, y: down / 2 };
    choose({ x: clamp(from.x + move[0] / 100, 0, 1), y: clamp(from.y + move[1] * down, down / 2, 1 - down / 2) });
  };
}
