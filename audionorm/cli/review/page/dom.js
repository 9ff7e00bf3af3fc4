// Small helpers for the document. A dataset's text goes into it as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

export function clock(seconds, digits = 1) {
  const rounded = Number(seconds.toFixed(digits));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits + 3, "0")}`;
}

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

export function button(label, action, className = "") {
  return Object.assign(make("button", className, label), { type: "button", onclick: action });
}

// Show a message, or hide its place when there is none.
export function say(element, message) {
  if (element.textContent !== (message || "")) element.textContent = message || "";
  element.hidden = !message;
}

// Fill an element anew only when what it shows has changed, so that a click or a selection in it lasts.
const filledWith = new WeakMap();
export function fill(element, content, makeChildren) {
  const key = JSON.stringify(content);
  if (filledWith.get(element) === key) return;
  filledWith.set(element, key);
  element.replaceChildren(...makeChildren());
}

// Give an element so many copies of a template. Those that it has stay, and so does the focus.
export function repeat(element, template, total) {
  while (element.children.length > total) element.lastElementChild.remove();
  while (element.children.length < total) element.append(template.content.cloneNode(true).firstElementChild);
  return [...element.children];
}

export const isBox = (element) => element.matches("textarea, input:not([type=checkbox])");

// Show a value in a box. With the cursor in it, the box changes only if one saved value replaces another.
const savedIn = new WeakMap();
export function showValue(box, value, { isSaved = false } = {}) {
  const text = value ?? "", isReplaced = isSaved && savedIn.has(box) && savedIn.get(box) !== text;
  if (isSaved) savedIn.set(box, text);
  else savedIn.delete(box);
  if ((isReplaced || box !== document.activeElement) && box.value !== text) box.value = text;
}

// What a box holds, as it is saved. A box cannot hold every kind of line break, so `saved` stands if it reads the same.
export function typedValue(box, saved = null) {
  const plain = (text) => (text ?? "").replace(/\r\n?/g, "\n").trim() || null;
  return plain(box.value) === plain(saved) ? saved : plain(box.value);
}
