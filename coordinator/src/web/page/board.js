// A job's board: its given queens and its blocked squares. One square is one unit of the drawing.

const CROWN = "m.24 .8l-.12 -.5l.24 .2l.14 -.34l.14 .34l.24 -.2l-.12 .5z";
const CROSS = "m.25 .25l.5 .5m0 -.5l-.5 .5";
const SQUARE = "h1v1h-1z";

/** "b4" gives [column, row], counted from 0 at the top left. After z come aa to af. */
function position(name, n) {
  const [, file, rank] = name.match(/^([a-z]+)(\d+)$/);
  const column = [...file].reduce((sum, letter) => sum * 26 + parseInt(letter, 36) - 9, 0) - 1;
  return [column, n - Number(rank)];
}

const outline = (squares, shape) => squares.map(([column, row]) => `M${column} ${row}${shape}`).join("");

/** Draws the board once, as it never changes. An empty one says no more than its size, and is left out. */
export function drawBoard(figure, { n, queens, blocked }) {
  figure.hidden = queens.length + blocked.length === 0;
  const svg = figure.querySelector("svg");
  if (figure.hidden || svg.hasAttribute("viewBox")) return;
  const all = Array.from({ length: n * n }, (_, index) => [index % n, Math.floor(index / n)]);
  const at = (names) => names.map((name) => position(name, n));
  const paths = {
    black: outline(all.filter(([column, row]) => (column + row) % 2 === 1), SQUARE),
    blocked: outline(at(blocked), CROSS),
    queens: outline(at(queens), CROWN),
  };
  for (const [name, path] of Object.entries(paths)) svg.querySelector(`.${name}`).setAttribute("d", path);
  svg.setAttribute("viewBox", `0 0 ${n} ${n}`);
  const lists = [["Queens on", queens], ["Blocked:", blocked]].filter(([, names]) => names.length);
  svg.querySelector("title").textContent = lists.map(([what, names]) => `${what} ${names.join(", ")}.`).join(" ");
}
