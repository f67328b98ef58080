// The workers that are here, those that have gone, and what happened to them lately.

import { field, find, listNote, setBadge, setFields, setList, setText } from "./dom.js";
import * as format from "./format.js";

/** As in a worker's own warning. */
const STARVED_BELOW_PERCENT = 60;

function fillWorker(row, worker) {
  setBadge(field(row, "state"), format.enumName(worker.state));
  setFields(row, {
    name: worker.name,
    machine: worker.machine,
    kernel: worker.kernel,
    version: worker.version,
    threads: format.integer(worker.threads),
    cpu: worker.cpuPercent == null ? "–" : `${Math.round(worker.cpuPercent)}%`,
    speed: format.rate(worker.unitsPerSecond),
    share: format.percent(worker.sharePercent),
    contact: `${format.duration(worker.lastContactSeconds)} ago`,
  });
  field(row, "cpu").classList.toggle("error", (worker.cpuPercent ?? 100) < STARVED_BELOW_PERCENT);
}

function fillDepartedWorker(row, worker) {
  setFields(row, {
    name: worker.name,
    machine: worker.machine,
    kernel: worker.kernel,
    threads: format.integer(worker.threads),
    units: format.integer(worker.unitsDone),
    reason: worker.reason,
    at: format.moment(worker.at),
  });
}

function fillEvent(item, event) {
  const machine = event.worker && event.machine !== event.worker ? event.machine : "";
  setBadge(field(item, "kind"), event.kind);
  setFields(item, {
    at: format.moment(event.at),
    subject: event.worker || event.machine,
    detail: [machine && `on ${machine}`, event.job && `job ${event.job}`, event.detail].filter(Boolean).join(" · "),
  });
}

export function renderFleet({ totals, workers, departedWorkers, events }) {
  setList(find("#workers tbody"), "worker", workers, fillWorker);
  find("#workers").hidden = workers.length === 0;
  const noWorkers = "No worker is connected. Start one with “nqueens worker --coordinator URL”.";
  const allWorkers = totals.workers + totals.barredWorkers;
  setText(find("#workers-note"), listNote(workers.length, allWorkers, noWorkers, "nqueens workers"));

  setList(find("#departed tbody"), "departed-worker", departedWorkers, fillDepartedWorker);
  find("#departed").hidden = departedWorkers.length === 0;

  setList(find("#events ol"), "event", events, fillEvent);
  find("#events").hidden = events.length === 0;
}
