// Polls the coordinator, and shows one of three things: the status, the token form, or that the coordinator is gone.

import { drawChart } from "./chart.js";
import { setBadge, setText } from "./dom.js";
import { render } from "./render.js";

const POLL_MILLISECONDS = 1000;
/** A frozen or cut-off coordinator never closes the connection. */
const TIMEOUT_MILLISECONDS = 5000;

const [badge, outage, signIn, tokenInput, tokenRefused, chart] = [
  "connection", "outage", "sign-in", "token", "token-refused", "chart",
].map((id) => document.getElementById(id));
const main = document.querySelector("main");
const spanButtons = [...document.querySelectorAll("#spans button")];

let throughput = null;
let span = 0;
let lastAnswer = null;

function redrawChart() {
  if (throughput && !main.hidden) drawChart(chart, throughput[span]);
}

function show(state) {
  setBadge(badge, state);
  signIn.hidden = state !== "locked";
  outage.hidden = state !== "offline";
  main.hidden = state === "locked" || lastAnswer === null;
  main.classList.toggle("stale", state === "offline");
}

function showOutage() {
  const asOf = lastAnswer ? ` This is how things stood at ${lastAnswer.toLocaleString()}.` : "";
  setText(outage, `The coordinator is not answering.${asOf} The page carries on when it is back.`);
  document.title = "offline · nqueens";
  show("offline");
}

function askForToken(refused) {
  sessionStorage.removeItem("token");
  tokenRefused.hidden = !refused;
  document.title = "nqueens";
  show("locked");
  tokenInput.select();
}

/** The status, or null if the token will not do. Throws if there is no answer. */
async function fetchStatus(token) {
  const response = await fetch("page/status.json", {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
  });
  if (response.status === 401) return null;
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

async function poll() {
  const token = sessionStorage.getItem("token");
  const status = await fetchStatus(token).catch(showOutage);
  if (status === null) return askForToken(token !== null);
  setTimeout(poll, POLL_MILLISECONDS);
  if (!status) return;
  lastAnswer = new Date();
  throughput = status.history;
  render(status);
  show("live");
  redrawChart();
}

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  const token = tokenInput.value.trim();
  // fetch throws on a header that is not ASCII, which would look like an outage.
  if (!/^[ -~]+$/.test(token)) return askForToken(true);
  sessionStorage.setItem("token", token);
  tokenInput.value = "";
  signIn.hidden = true;
  poll();
});

spanButtons.forEach((button, index) => {
  button.addEventListener("click", () => {
    span = index;
    for (const other of spanButtons) other.setAttribute("aria-pressed", other === button);
    redrawChart();
  });
});

addEventListener("resize", redrawChart);
poll();
