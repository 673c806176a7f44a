"use strict";
// Times, amounts and elements. Users' text enters the page only through element(), as text.

const MINUTE = 60, HOUR = 3600, DAY = 86400;

const byId = id => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const printing = () => document.body.classList.contains("printing");
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function linkButton(text, onclick) {
  return element("button", { type: "button", className: "link", onclick }, text);
}

// duration spells seconds as the commands do, in at most so many units.
function duration(seconds, places = 2) {
  let rest = Math.abs(Math.round(seconds)), text = "";
  for (const [unit, letter] of [[DAY, "d"], [HOUR, "h"], [MINUTE, "m"], [1, "s"]]) {
    if (rest >= unit && places > 0) {
      text += Math.floor(rest / unit) + letter;
    }
    rest %= unit;
    places -= text ? 1 : 0;
  }
  return text ? (seconds < 0 ? "-" : "") + text : "0s";
}

// The epoch is the site's wall clock read as UTC, so the reader's own zone must play no part.
function dateAndTime(at) {
  const date = new Date((data.epoch + Math.round(at)) * 1000);
  return isNaN(date) ? [duration(at), ""] : date.toISOString().slice(0, -5).split("T");
}

function when(at) {
  return data.epoch ? dateAndTime(at).join(" ") : duration(at, 4);
}

// forecastWait words how soon a job starts. A rough start gets one unit, so that it claims no more than it knows.
function forecastWait(job, now) {
  const seconds = job.forecast - now;
  if (!job.rough) {
    return "in " + duration(seconds);
  }
  const unit = seconds >= 36 * HOUR ? DAY : seconds >= HOUR ? HOUR : MINUTE;
  return "in about " + duration(Math.max(1, Math.round(seconds / unit)) * unit);
}
