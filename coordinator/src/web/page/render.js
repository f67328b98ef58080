// Puts a status document on the page. Data is only ever set as text, and only when it changes,
// so that a name is never read as markup and a selection survives an update.

import * as format from "./format.js";

const CHECKS = {
  CHECK_MATCHES_OEIS: "matches OEIS",
  CHECK_MATCHES_CLAIM: "matches an unconfirmed claim",
  CHECK_DIFFERS_FROM_CLAIM: "differs from a published claim",
  CHECK_UNKNOWN: "no published value",
};
const RATE_SAMPLES = 5;

const field = (root, name) => root.querySelector(`[data-field="${name}"]`);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setFields(root, texts) {
  for (const [name, text] of Object.entries(texts)) setText(field(root, name), text);
}

/** The commas between groups are only style, so a copied count is bare digits. */
function setCount(element, count) {
  if (element.textContent === count) return;
  const group = (digits) => Object.assign(document.createElement("span"), { className: "digits", textContent: digits });
  element.replaceChildren(...format.digitGroups(count).map(group));
}

export function setBadge(element, state) {
  setText(element, state);
  element.dataset.state = state;
}

/** Gives `parent` one copy of a template for each item, and keeps the copies that it has. */
function setList(parent, templateId, items, fill) {
  const wanted = new Set(items.map((item) => item.id));
  for (const element of [...parent.children]) if (!wanted.has(element.dataset.id)) element.remove();
  const existing = new Map([...parent.children].map((element) => [element.dataset.id, element]));
  const template = document.getElementById(templateId).content.firstElementChild;
  items.forEach((item, index) => {
    const element = existing.get(item.id) ?? template.cloneNode(true);
    element.dataset.id = item.id;
    setBadge(field(element, "state"), format.enumName(item.state));
    fill(element, item);
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index]);
  });
}

/** A cell's class is its letter in the map. */
function fillMap(map, job) {
  if (map.children.length !== job.map.length) {
    map.replaceChildren(...Array.from(job.map, () => document.createElement("i")));
  }
  [...job.map].forEach((letter, index) => (map.children[index].className = letter));
  map.setAttribute("aria-label", `Map of units: ${job.unitsDone} done, ${job.unitsLeased} in flight`);
}

function eta(job) {
  if (job.etaSeconds != null) return format.duration(job.etaSeconds);
  return job.state === "JOB_STATE_RUNNING" && job.workers === 0 ? "needs workers" : "–";
}

function fillJob(card, job) {
  const unitsPerCell = Math.round(Number(job.unitsTotal) / job.map.length);
  const about = Number(job.unitsTotal) % job.map.length ? "about " : "";
  setFields(card, {
    problem: format.problem(job),
    id: job.id,
    plan: format.enumName(job.method) + (job.priority ? ` · priority ${job.priority}` : ""),
    percent: format.percent(job.percent),
    warnings: job.warnings.join("\n"),
    eta: eta(job),
    elapsed: format.duration(job.times.wallSeconds),
    workers: format.integer(job.workers),
    units: `${format.integer(job.unitsDone)} of ${format.integer(job.unitsTotal)}`,
    interval: job.estimate ? format.interval(job.estimate) : "after more units",
    scale: `a square is ${about}${format.plural(unitsPerCell, "unit")}`,
  });
  setCount(field(card, "estimate"), job.estimate?.solutions ?? "");
  card.querySelector("progress").value = job.percent;
  fillMap(card.querySelector(".map"), job);
}

function fillEndedJob(row, job) {
  setFields(row, {
    problem: format.problem(job),
    id: job.id,
    wall: format.duration(job.times.wallSeconds),
    core: format.duration(job.times.coreSeconds),
    check: CHECKS[job.check] ?? "",
    warnings: job.warnings.join("\n"),
    error: job.error,
  });
  setCount(field(row, "solutions"), job.solutions);
}

function fillWorker(row, worker) {
  setFields(row, {
    name: worker.name,
    kernel: worker.kernel,
    version: worker.version,
    threads: format.integer(worker.threads),
    speed: format.rate(worker.unitsPerSecond),
    share: format.percent(worker.sharePercent),
    contact: `${format.duration(worker.lastContactSeconds)} ago`,
  });
}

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

/** What to say under a list that is empty or cut short. */
function listNote(shown, total, whenEmpty, command) {
  if (total === 0) return whenEmpty;
  return total > shown ? `And ${format.integer(total - shown)} more: “${command}” lists them all.` : "";
}

export function render(status) {
  const { totals, unfinishedJobs, endedJobs, workers } = status;
  const find = (selector) => document.querySelector(selector);
  setText(find("#version"), status.version);
  fillTotals(find("#totals"), status);

  setList(find("#jobs"), "job", unfinishedJobs, fillJob);
  const noJobs = "No job is running. Start one with “nqueens submit N”.";
  setText(find("#jobs-note"), listNote(unfinishedJobs.length, totals.unfinishedJobs, noJobs, "nqueens jobs"));

  setList(find("#workers tbody"), "worker", workers, fillWorker);
  find("#workers").hidden = workers.length === 0;
  const noWorkers = "No worker is connected. Start one with “nqueens worker --coordinator URL”.";
  const allWorkers = totals.workers + totals.barredWorkers;
  setText(find("#workers-note"), listNote(workers.length, allWorkers, noWorkers, "nqueens workers"));

  setList(find("#ended tbody"), "ended-job", endedJobs, fillEndedJob);
  find("#ended").hidden = endedJobs.length === 0;

  const [first] = unfinishedJobs;
  document.title = first ? `${format.percent(first.percent)} of ${format.problem(first)} · nqueens` : "nqueens";
}
