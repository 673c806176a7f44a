"use strict";
// One job in sentences. Each says whether it is from the input or from the simulation.

function heading(job) {
  return `Job ${job.id}${job.name ? " " + job.name : ""} of ${job.user}: ${count(job.slots, "slot")} in queue ${job.queue}`;
}

const explained = cause => data.meanings[cause] ? `${cause} (${data.meanings[cause]})` : cause;

function course(job) {
  const submitted = `Submitted at ${when(job.submit)}.` +
    (job.ranBefore ? ` It was requeued in the simulation, so its wait includes ${duration(job.ranBefore)} of running.` : "");
  if (job.start === undefined) {
    return job.end === undefined ? `${submitted} It has been pending for ${duration(job.wait)}${data.simulated ? ", by the simulation's clock" : ""}.` :
      `${submitted} It was cancelled without having started.`;
  }
  const hosts = job.hosts ? " on " + job.hosts : "";
  const start = `${job.fromInput ? "By the input" : "In the simulation"} it started at ${when(job.start)}${hosts}, ` +
    (job.wait ? `after waiting ${duration(job.wait)}.` : "with no wait.");
  if (job.end === undefined) {
    return `${submitted} ${start} It has not ended.`;
  }
  const end = job.fromInput && job.end > data.began ? "In the simulation it" : "It";
  return `${submitted} ${start} ${end} ${job.state === "cancelled" ? "was cancelled" : "ended"} at ${when(job.end)}.`;
}

const unjudged = job => !job.causes && job.wait > (job.waitedBefore ?? 0) + (job.ranBefore ?? 0);

function whyItWaited(job) {
  if (job.wait === 0) {
    return [];
  }
  if (job.fromInput) {
    return ["The input does not record why it waited."];
  }
  const lines = [], unseen = job.waitedBefore ?? 0;
  if (job.causes) {
    const parts = job.causes.map(({ cause, seconds }) => `${data.sampled ? "about " : ""}${duration(seconds)} for ${explained(cause)}`);
    const sample = data.sampled ? `, from ${count(job.moments, "moment")} of its wait` : "";
    lines.push(`Why it waited, reconstructed by simulation${sample}: ${parts.join("; ")}.`);
  } else if (unjudged(job) && !job.cause) {
    lines.push(`No moment of its simulated wait was judged for this page. The command why ${job.id} explains it.`);
  }
  if (unseen > 0) {
    lines.push(`The input does not record why it waited for the ${duration(unseen)} before the load.`);
  }
  return lines;
}

function story(job) {
  const lines = [
    course(job),
    job.realWait !== undefined && `On the real cluster it waited ${duration(job.realWait)}; the history does not record why.`,
    job.cause && `Its cause now is ${explained(job.cause)}.`,
    job.forecast !== undefined && !job.rough && `The simulation forecasts a start at about ${when(job.forecast)}.`,
    job.rough && `The queue is too deep to play out exactly; it should start ${forecastWait(job, data.now)}.`,
    job.outlook === "never" && "In the simulation it never starts, unless something is changed.",
    job.doubts && `That is not sure: ${job.doubts.join("; ")}.`,
    ...whyItWaited(job),
  ];
  const actions = element("p", { className: "screen" });
  if (data.hosts) {
    actions.append(linkButton("Show in the charts", () => {
      const end = job.end ?? job.forecast ?? data.now;
      show({ query: job.id });
      showAround(job.submit, end);
      byId("hosts").scrollIntoView();
    }));
  }
  const answer = answers().find(a => a.dataset.job === job.id);
  if (answer) {
    actions.append(linkButton("What would start it", () => {
      answer.open = true;
      answer.scrollIntoView();
    }));
  }
  return [element("p", {}, element("b", {}, heading(job))), ...lines.filter(Boolean).map(line => element("p", {}, line)), actions];
}

const answers = () => [...document.querySelectorAll(".answer")];
