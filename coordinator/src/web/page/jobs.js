// A card for each unfinished job, and a row for each that has ended.

import { drawBoard } from "./board.js";
import { field, find, listNote, setBadge, setCount, setFields, setList, setText } from "./dom.js";
import * as format from "./format.js";

const CHECKS = {
  CHECK_MATCHES_OEIS: "matches OEIS",
  CHECK_MATCHES_CLAIM: "matches an unconfirmed claim",
  CHECK_DIFFERS_FROM_CLAIM: "differs from a published claim",
  CHECK_UNKNOWN: "no published value",
};
const MOST_MACHINES = 20;

const hasNotice = (job, ...codes) => job.notices.some((notice) => codes.includes(notice.code));

/** What a card and a row have in common. */
function fillJob(element, job) {
  setBadge(field(element, "state"), hasNotice(job, "barred_machine", "disputed") ? "in doubt" : format.enumName(job.state));
  setFields(element, {
    problem: format.problem(job),
    label: job.label,
    id: job.id,
    warnings: job.warnings.join("\n"),
    rechecks: rechecks(job.rechecks),
  });
  drawBoard(element.querySelector(".board"), job);
}

function rechecks({ unitsConfirmed, unitsWanted, unitsConfirmedOnSameMachine, unitsCrossChecked, required }) {
  if (Number(unitsWanted) === 0) return "none";
  const parts = [`${format.integer(unitsConfirmed)} of ${format.integer(unitsWanted)}${required ? " required" : ""}`];
  if (Number(unitsCrossChecked)) parts.push(`${format.integer(unitsCrossChecked)} by a second engine`);
  if (Number(unitsConfirmedOnSameMachine)) {
    parts.push(`${format.integer(unitsConfirmedOnSameMachine)} only on the same machine`);
  }
  return parts.join(", ");
}

/** A cell's class is its letter in the map. */
function fillMap(map, job) {
  if (map.children.length !== job.map.length) {
    map.replaceChildren(...Array.from(job.map, () => document.createElement("i")));
  }
  [...job.map].forEach((letter, index) => (map.children[index].className = letter));
  map.setAttribute("aria-label", `Map of units: ${job.unitsDone} done, ${job.unitsLeased} in flight`);
}

function fillUnfinishedJob(card, job) {
  const unitsPerCell = Math.round(Number(job.unitsTotal) / job.map.length);
  const about = Number(job.unitsTotal) % job.map.length ? "about " : "";
  fillJob(card, job);
  setFields(card, {
    plan: job.scheme + (job.priority ? ` · priority ${job.priority}` : ""),
    percent: format.percent(job.percent),
    waiting: job.waitingFor && `Waiting for ${job.waitingFor}.`,
    eta: job.etaSeconds == null ? "–" : format.duration(job.etaSeconds),
    elapsed: format.duration(job.times.wallSeconds),
    workers: format.integer(job.workers),
    units: `${format.integer(job.unitsDone)} of ${format.integer(job.unitsTotal)}`,
    interval: job.estimate ? format.interval(job.estimate) : "not known yet",
    scale: `a square is ${about}${format.plural(unitsPerCell, "unit")}`,
  });
  setCount(field(card, "estimate"), job.estimate?.solutions ?? "");
  card.querySelector("progress").value = job.percent;
  fillMap(card.querySelector(".map"), job);
}

function fillMachine(row, work) {
  setFields(row, {
    machine: work.machine,
    kernels: work.kernels.join(", "),
    units: format.integer(work.units),
    share: format.percent(work.sharePercent),
    speed: work.unitsPerSecond ? format.rate(work.unitsPerSecond) : "–",
    confirmed: format.integer(work.rechecks),
    coreTime: format.duration(work.coreSeconds),
  });
}

function fillEndedJob(rows, job, index) {
  // The newest job opens by itself. After that it is up to the reader.
  if (!rows.isConnected) rows.querySelector("details").open = index === 0;
  const isPart = job.state === "JOB_STATE_SUCCEEDED" && hasNotice(job, "partial");
  const barred = job.barredMachines.join(", ");
  fillJob(rows, job);
  setFields(rows, {
    wall: format.duration(job.times.wallSeconds),
    core: format.duration(job.times.coreSeconds),
    check: isPart ? "a part, with no total until it is merged" : (CHECKS[job.check] ?? ""),
    doubt: barred && `Rests on barred machines: ${barred}.`,
    error: job.error,
  });
  setCount(field(rows, "solutions"), job.solutions);

  const machines = job.machines.slice(0, MOST_MACHINES);
  setList(rows.querySelector(".machines tbody"), "machine", machines, fillMachine);
  rows.querySelector(".machines").hidden = machines.length === 0;
  setText(field(rows, "more"), listNote(machines.length, job.machines.length, "", `nqueens status ${job.id}`));
}

export function renderJobs({ totals, unfinishedJobs, endedJobs }) {
  setList(find("#jobs"), "job", unfinishedJobs, fillUnfinishedJob);
  const noJobs = "No job is running. Start one with “nqueens submit N”.";
  setText(find("#jobs-note"), listNote(unfinishedJobs.length, totals.unfinishedJobs, noJobs, "nqueens jobs"));

  setList(find("#ended > table"), "ended-job", endedJobs, fillEndedJob);
  find("#ended").hidden = endedJobs.length === 0;
}
