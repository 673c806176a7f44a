"use strict";

document.getElementById("theme").onclick = () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};

const userBox = document.getElementById("user"), jobBox = document.getElementById("job");

// A user must match in full. A job matches by its id, its array's id, or part of its name.
function filter() {
  const user = userBox.value.trim(), job = jobBox.value.trim(), found = new Set();
  for (const element of document.querySelectorAll("[data-user]")) {
    const { user: owner, job: id, name = "" } = element.dataset;
    const matches = (!user || owner === user) &&
      (!job || id === undefined || id === job || id.startsWith(job + "[") || name.includes(job));
    element.classList.toggle("unmatched", !matches);
    if (matches && id !== undefined) {
      found.add(id);
    }
  }
  document.getElementById("matches").value = user || job ? found.size + " on this page" : "";
}

if (userBox) {
  userBox.oninput = jobBox.oninput = filter;
}
