"use strict";
// Sorting by a column's heading.

const collator = new Intl.Collator("en", { numeric: true });

// sortedBy sorts by keys that are numbers or text. What has no key goes last, in either direction.
function sortedBy(items, keyOf, direction) {
  const blank = key => key === undefined || key === "";
  return items.map(item => [keyOf(item), item]).sort(([a], [b]) => {
    if (blank(a) || blank(b)) {
      return blank(a) - blank(b);
    }
    return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
  }).map(([, item]) => item);
}

// makeSortable turns headings into buttons that call sort(column, direction), and returns a way to press one.
// Numbers go from the greatest at first, and text from A.
function makeSortable(table, sort) {
  const headings = [...table.tHead.rows[0].cells];
  function press(column) {
    const heading = headings[column];
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : heading.classList.contains("number");
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.ariaSort = descending ? "descending" : "ascending";
    sort(column, descending ? -1 : 1);
  }
  // A row with a button in it is not repeated on each printed sheet, so paper gets plain text.
  headings.forEach((heading, column) => {
    heading.dataset.title = heading.textContent;
    heading.replaceChildren(element("button", { type: "button", className: "screen", onclick: () => press(column) }, heading.textContent));
  });
  return press;
}

function setUpTables() {
  const keyOf = cell => cell.classList.contains("number") ? cell.dataset.key && Number(cell.dataset.key) : cell.textContent;
  for (const table of document.querySelectorAll("table.sortable")) {
    const rows = [...table.tBodies[0].rows];
    makeSortable(table, (column, direction) => table.tBodies[0].append(...sortedBy(rows, row => keyOf(row.cells[column]), direction)));
  }
  // On paper, a table of many columns must break its words to fit.
  const mostColumns = 11;
  document.querySelectorAll("table").forEach(table => table.classList.toggle("wide", table.rows[0]?.cells.length > mostColumns));
}
