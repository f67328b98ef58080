// Puts a status document on the page.

import { field, find, setFields, setText } from "./dom.js";
import { renderFleet } from "./fleet.js";
import * as format from "./format.js";
import { renderJobs } from "./jobs.js";

const RATE_SAMPLES = 5;

function fillTotals(root, { totals, history }) {
  const recent = history[0].points.slice(-RATE_SAMPLES);
  setFields(root, {
    rate: format.rate(recent.reduce((sum, [, rate]) => sum + rate / recent.length, 0)),
    workers: format.integer(totals.workers),
    threads: format.plural(totals.threads, "thread") + (totals.barredWorkers ? `, ${totals.barredWorkers} barred` : ""),
    coreTime: format.duration(totals.coreSeconds),
    rechecks: format.integer(totals.rechecks),
    disagreements: format.plural(totals.disagreements, "disagreement"),
  });
  field(root, "disagreements").classList.toggle("error", totals.disagreements > 0);
}

export function render(status) {
  setText(find("#version"), status.version);
  fillTotals(find("#totals"), status);
  renderJobs(status);
  renderFleet(status);
  const [first] = status.unfinishedJobs;
  document.title = first ? `${format.percent(first.percent)} of ${format.problem(first)} · nqueens` : "nqueens";
}
