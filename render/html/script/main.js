"use strict";
// Starts the page, once the other files have been read.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), letter => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function switchTheme() {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

// Paper cannot be clicked, so every answer is opened for it.
function setUpPrinting() {
  let closed = [];
  function prepare(forPaper) {
    closed = forPaper ? answers().filter(answer => !answer.open) : closed;
    closed.forEach(answer => answer.open = forPaper);
    document.body.classList.toggle("printing", forPaper);
    paint();
  }
  addEventListener("beforeprint", () => prepare(true));
  addEventListener("afterprint", () => prepare(false));
}

function repaintOnResize() {
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) {
      width = innerWidth;
      paint();
    }
  });
}

addEventListener("DOMContentLoaded", async () => {
  byId("theme").onclick = switchTheme;
  setUpTables();
  setUpPrinting();
  if (byId("data")) {
    data = await unpack(byId("data").textContent);
    for (const [id, setUp] of [["zoom", setUpZoom], ["jobs", setUpJobs], ["hosts", setUpHostChart], ["pending", setUpSeriesCharts]]) {
      if (byId(id)) {
        setUp();
      }
    }
    restoreView();
    addEventListener("hashchange", restoreView);
    repaintOnResize();
  }
  document.body.removeAttribute("aria-busy");
});
