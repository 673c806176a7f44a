"use strict";
// The search, and the list of jobs.

let found = null; // the set of jobs that match, or null if nothing is searched for
let searched = "";

const mainCause = job => job.cause ?? job.causes?.[0].cause ?? "";

// A word that is a whole id, array, user, name, queue, state or cause finds only that. Any other finds what contains it.
function matching(jobs, word) {
  const id = word.replace(/^(\d+)_(\d+)$/, "$1[$2]");
  const fields = job => job.fields ??= [job.id, job.id.split("[")[0], job.user, job.name, job.queue, job.state, mainCause(job)].map(f => f.toLowerCase());
  const exact = job => fields(job).includes(word) || job.id === id;
  return jobs.filter(data.jobs.some(exact) ? exact : job => fields(job).some(field => field.includes(word)) || job.id.replace("[", "_").includes(word));
}

function search(query) {
  if (query === searched || !data.jobs) {
    return;
  }
  searched = query;
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  found = words.length ? new Set(words.reduce(matching, data.jobs)) : null;
}

function jobColumns() {
  const text = (title, key) => ({ title, key, cell: key });
  const cause = job => mainCause(job) + (job.doubts ? " (not sure)" : "") || (unjudged(job) ? "not judged" : job.waitedBefore ? "not recorded" : "");
  const forecast = job => job.forecast !== undefined ? forecastWait(job, data.now) : job.outlook === "later" ? "unknown" : job.outlook ?? "";
  const wait = job => duration(job.wait) + (job.state === "pending" ? " so far" : job.fromInput && data.simulated ? " (input)" : "");
  return [
    { title: "job", key: job => job.id },
    text("user", job => job.user),
    { title: data.simulated ? "simulated wait" : "wait", number: true, key: job => job.wait, cell: wait },
    text("simulated cause", cause),
    data.jobs.some(job => job.realWait !== undefined) &&
      { title: "real wait", number: true, key: job => job.realWait, cell: job => job.realWait === undefined ? "" : duration(job.realWait) },
    data.jobs.some(job => job.outlook) && { title: "forecast start", number: true, key: job => job.forecast, cell: forecast },
    text("state", job => job.state),
    { title: "slots", number: true, key: job => job.slots, cell: job => job.slots },
    { title: "submitted", number: true, key: job => job.submit, cell: job => when(job.submit) },
    text("queue", job => job.queue),
    data.jobs.some(job => job.name) && text("name", job => job.name),
  ].filter(Boolean);
}

function setUpJobs() {
  const FIRST_ROWS = 15, MORE_ROWS = 200, WAIT_COLUMN = 2;
  const section = byId("jobs"), table = section.querySelector("table"), box = byId("search"), columns = jobColumns();
  const cellClass = column => column.number ? "number" : "";
  const opened = new Set();
  let sorted, limit = FIRST_ROWS, listedFor, listedForPaper;

  function rowsOf(job, open) {
    const details = element("div", { className: "details" });
    const more = element("tr", { className: "story", hidden: true }, element("td", { colSpan: columns.length }, details));
    const button = linkButton(job.id, () => setOpen(more.hidden));
    function setOpen(open) {
      opened[open ? "add" : "delete"](job);
      more.hidden = !open;
      button.ariaExpanded = open;
      details.replaceChildren(...(open ? story(job) : []));
    }
    setOpen(open);
    const cells = columns.slice(1).map(column => element("td", { className: cellClass(column) }, column.cell(job)));
    return [element("tr", { className: "job" }, element("td", {}, button), ...cells), more];
  }

  function list() {
    const jobs = found ? sorted.filter(job => found.has(job)) : sorted, shown = jobs.slice(0, printing() ? Math.max(limit, MORE_ROWS) : limit);
    table.tBodies[0].replaceChildren(...shown.flatMap(job => rowsOf(job, jobs.length === 1 || opened.has(job))));
    byId("more").hidden = shown.length === jobs.length;
    byId("matches").value = [
      found ? `${jobs.length} of ${count(sorted.length, "job")} ${jobs.length === 1 ? "matches" : "match"} "${view.query.trim()}".` : count(sorted.length, "job") + ".",
      shown.length < jobs.length && `The first ${shown.length} are listed.`,
      data.unlisted && `Another ${data.unlisted} ended jobs, those with the shortest waits, are not in this page.`,
    ].filter(Boolean).join(" ");
  }

  table.tHead.append(element("tr", {}, ...columns.map(column => element("th", { className: cellClass(column) }, column.title))));
  const sortBy = makeSortable(table, (column, direction) => {
    sorted = sortedBy(data.jobs, columns[column].key, direction);
    list();
  });
  sortBy(WAIT_COLUMN);

  byId("more").onclick = () => {
    limit += MORE_ROWS;
    list();
  };
  box.oninput = () => {
    show({ query: box.value });
    scrollTo(0, 0);
  };
  painters.push(() => {
    box.value = view.query;
    if (listedFor !== found) {
      limit = FIRST_ROWS;
      opened.clear();
    } else if (listedForPaper === printing()) {
      return;
    }
    listedFor = found;
    listedForPaper = printing();
    list();
    // The matches go to the top, under the box.
    byId(found ? "results" : "jobs-home").append(section);
    const ids = new Set([...found ?? []].map(job => job.id));
    answers().forEach(answer => answer.hidden = Boolean(found) && !ids.has(answer.dataset.job));
    byId("why")?.toggleAttribute("hidden", answers().every(answer => answer.hidden));
  });
}
