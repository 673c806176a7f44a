"use strict";
// The view is what the reader has chosen: a stretch of time, some hosts and a search.
// It is kept in the address, so that Back, Reload and a copied link bring it back.

let data; // the type data of page.go, once main.js has unpacked it
const view = { from: 0, to: 0, top: 0, bottom: 0, query: "" };
const painters = [];

function paint() {
  painters.forEach(painter => painter());
}

const allHosts = () => ({ top: 0, bottom: data.hosts?.names.length ?? 1 });

// setView keeps the view within what there is to show.
function setView(change) {
  Object.assign(view, change);
  const { whole } = data, hosts = allHosts().bottom, shortest = 10;
  const length = Math.min(Math.max(Math.round(view.to - view.from), shortest), whole.to - whole.from);
  view.from = clamp(Math.round(view.from), whole.from, whole.to - length);
  view.to = view.from + length;
  view.top = clamp(Math.floor(view.top), 0, hosts - 1);
  view.bottom = clamp(Math.ceil(view.bottom), view.top + 1, hosts);
  search(view.query);
  paint();
}

function show(change) {
  setView(change);
  history.replaceState(null, "", "#" + new URLSearchParams(view));
}

function showAround(from, to) {
  const margin = Math.max((to - from) / 4, MINUTE);
  show({ from: from - margin, to: to + margin, ...allHosts() });
}

function restoreView() {
  const saved = new URLSearchParams(location.hash.slice(1));
  const restored = { ...data.opening, ...allHosts() };
  for (const key in restored) {
    const value = parseInt(saved.get(key));
    restored[key] = Number.isFinite(value) ? value : restored[key];
  }
  setView({ ...restored, query: saved.get("query") ?? "" });
}

function setUpZoom() {
  // Each end moves by a share of the length.
  const move = (start, end) => () => {
    const length = view.to - view.from;
    show({ from: view.from + start * length, to: view.to + end * length });
  };
  byId("zoom-in").onclick = move(1 / 3, -1 / 3);
  byId("zoom-out").onclick = move(-1, 1);
  byId("earlier").onclick = move(-1 / 2, -1 / 2);
  byId("later").onclick = move(1 / 2, 1 / 2);
  byId("zoom-reset").onclick = () => show({ ...data.opening, ...allHosts() });
  byId("zoom-all").onclick = () => show({ ...data.whole, ...allHosts() });
  painters.push(() => byId("range").value = `${when(view.from)} to ${when(view.to)}`);
}
