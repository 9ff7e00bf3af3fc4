"use strict";
// What the report and the review share. A dataset's text goes into a page as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const time = (s) =>
  s >= 3600 ? `${(s / 3600).toFixed(2)} h` : s >= 60 ? `${(s / 60).toFixed(1)} min` : `${s.toFixed(1)} s`;
const clock = (s) => `${Math.floor(s / 60)}:${(Math.floor((s % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;
// A text as a search sees it: in one case, and one Unicode form.
const folded = (text) => text.normalize("NFKC").toUpperCase().normalize("NFKC");
const ANY_FLAG = "any flag";

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter((child) => child !== null));
  return element;
}

// Show a message, or hide its place when there is none.
function say(id, message) {
  $(id).textContent = message ?? "";
  $(id).hidden = !message;
}

// Fill the exact filters with their choices, and keep what was chosen.
function showFilters(choices, onChange) {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const options = (values) => [...values].sort(compare).slice(0, 20000).map((value) => new Option(value, value));
  for (const [id, all] of [["speaker", "All speakers"], ["split", "All splits"], ["flag", "Flagged or not"]]) {
    const chosen = $(id).value, any = id === "flag" ? [new Option("Any flag", ANY_FLAG)] : [];
    $(id).replaceChildren(new Option(all, ""), ...any, ...options(choices[id]));
    $(id).value = [...choices[id], ANY_FLAG].includes(chosen) ? chosen : "";
    $(id).hidden = !choices[id].length;
    $(id).onchange = onChange;
  }
  $("sources").replaceChildren(...(choices.source.length <= 1000 ? options(choices.source) : []));
  $("filter").oninput = $("source").oninput = onChange;
}
