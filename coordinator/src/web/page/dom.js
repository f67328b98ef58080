// Data is only ever set as text, and only when it changes,
// so that a name is never read as markup and a selection survives an update.

import * as format from "./format.js";

export const find = (selector) => document.querySelector(selector);
export const field = (root, name) => root.querySelector(`[data-field="${name}"]`);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setFields(root, texts) {
  for (const [name, text] of Object.entries(texts)) setText(field(root, name), text);
}

/** The commas between groups are only style, so a copied count is bare digits. */
export function setCount(element, count) {
  if (element.textContent === count) return;
  const group = (digits) => Object.assign(document.createElement("span"), { className: "digits", textContent: digits });
  element.replaceChildren(...format.digitGroups(count).map(group));
}

export function setBadge(element, state) {
  setText(element, state);
  element.dataset.state = state;
}

/** Ends `parent` with one copy of a template for each item, and keeps the copies that it has. */
export function setList(parent, templateId, items, fill) {
  const copies = [...parent.querySelectorAll(":scope > [data-id]")];
  const start = parent.children.length - copies.length;
  // An item without an id never changes, so it is known by what it says.
  const ids = items.map((item) => item.id ?? JSON.stringify(item));
  const wanted = new Set(ids);
  const unused = new Map(copies.map((copy) => [copy.dataset.id, copy]).filter(([id]) => wanted.has(id)));
  for (const copy of copies) if (unused.get(copy.dataset.id) !== copy) copy.remove();
  const template = document.getElementById(templateId).content.firstElementChild;
  items.forEach((item, index) => {
    const element = unused.get(ids[index]) ?? template.cloneNode(true);
    unused.delete(ids[index]);
    element.dataset.id = ids[index];
    fill(element, item, index);
    const place = parent.children[start + index];
    if (place !== element) parent.insertBefore(element, place);
  });
}

/** What to say under a list that is empty or cut short. */
export function listNote(shown, total, whenEmpty, command) {
  if (total === 0) return whenEmpty;
  return total > shown ? `And ${format.integer(total - shown)} more: “${command}” lists them all.` : "";
}
