// Values as people read them. Counts arrive as decimal strings and never pass through a Number, which rounds past 2^53.

/** "1234567" gives ["1", "234", "567"]. */
export const digitGroups = (count) => String(count).split(/(?=(?:\d{3})+$)/);

export const integer = (count) => digitGroups(count).join(",");

export const plural = (count, noun) => `${integer(count)} ${noun}${String(count) === "1" ? "" : "s"}`;

const threeFigures = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
export const rate = (perSecond) => threeFigures.format(perSecond);

/** Rounds down, so that an unfinished job never reads 100%. */
export const percent = (value) => `${(Math.floor(value * 10) / 10).toFixed(1)}%`;

const TIME_UNITS = [["y", 365 * 86400], ["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

/** The two largest units: "3 h 20 min". */
export function duration(seconds) {
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const index = TIME_UNITS.findIndex(([, size]) => seconds >= size);
  const [[name, size], smaller] = TIME_UNITS.slice(index);
  const rest = smaller ? Math.floor((seconds % size) / smaller[1]) : 0;
  return `${integer(Math.floor(seconds / size))} ${name}${rest ? ` ${rest} ${smaller[0]}` : ""}`;
}

/** A time in the reader's zone, with its date unless that is today. */
export function moment(rfc3339) {
  const date = new Date(rfc3339);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "medium", hourCycle: "h23" });
}

/** "JOB_STATE_RUNNING" gives "running". */
export const enumName = (protobufName) => protobufName.split("_").at(-1).toLowerCase();

export function problem(job) {
  const parts = [`N = ${job.n}`];
  if (job.queens.length) parts.push(`${plural(job.queens.length, "queen")} given`);
  if (job.blocked.length) parts.push(`${plural(job.blocked.length, "square")} blocked`);
  if (job.whiteRows != null) parts.push(`white rows 0x${BigInt(job.whiteRows).toString(16)}`);
  if (job.distinct) parts.push("distinct");
  if (job.shard) parts.push(`shard ${job.shard}`);
  else if (job.unitRanges.length) parts.push("some units");
  return parts.join(", ");
}

/** The wider side of an estimate's interval, as a share of the estimate. */
export function interval({ solutions, low, high }) {
  const [middle, bottom, top] = [solutions, low, high].map(Number);
  if (middle === 0) return "";
  const share = (100 * Math.max(top - middle, middle - bottom)) / middle;
  return `± ${Number(share.toPrecision(2))}% (95% interval)`;
}
