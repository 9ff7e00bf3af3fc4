// The filters, and the list of the clips that pass them.

import { isJoined } from "./cuts.js";
import { $, count, fill, make, number, showValue } from "./dom.js";
import { go, isListing, NO_FILTERS, select, view } from "./navigation.js";
import { addView, idAt, isDropped, partsOf, placeOf, shown, state } from "./state.js";

export const PAGE_ROWS = 10;
const { compare } = new Intl.Collator(undefined, { numeric: true });
const options = (values) => [...values].sort(compare).map((value) => new Option(value, value));
const pageStart = () => state.cursor - (state.cursor % PAGE_ROWS);

// The choices of each dropdown, given the values that the set has.
const DROPDOWNS = {
  speaker: (values) => [new Option("All speakers", ""), ...options(values)],
  split: (values) => [new Option("All splits", ""), ...options(values)],
  flag: (values) => [new Option("All flags", ""), new Option("Any flag", "any flag"), ...options(values)],
  sort: (values) => [new Option("Doubtful first", ""), new Option("By source", "source"),
    ...values.flatMap((name) => [new Option(`Lowest ${name}`, name), new Option(`Highest ${name}`, `-${name}`)])],
};

let shownChoices = null;
function showFilters() {
  const { choices } = state.overview, { clips, reviewed, waiting, dropped } = state.progress;
  if (choices !== shownChoices) {
    for (const [id, makeOptions] of Object.entries(DROPDOWNS)) $(id).replaceChildren(...makeOptions(choices[id]));
    $("speakers").replaceChildren(...options(choices.speaker));
    $("known-labels").replaceChildren(...options(choices.labels));
    shownChoices = choices;
  }
  for (const id of Object.keys(DROPDOWNS)) {
    if ($(id).value !== view[id]) $(id).value = view[id];
    if ($(id).selectedIndex < 0) $(id).add(new Option(view[id], view[id], false, true));
    $(id).hidden = !choices[id].length && !view[id];
  }
  showValue($("filter"), view.filter);
  const totals = { "": clips, unreviewed: clips - reviewed, waiting, dropped };
  for (const tab of $("status").children) {
    tab.ariaPressed = String(tab.value === view.status);
    tab.lastChild.textContent = number(totals[tab.value]);
  }
  $("clear").hidden = !Object.keys(NO_FILTERS).some((name) => name !== "status" && view[name]);
  $("clear").textContent = view.source ? `Show more than ${view.source}` : "Clear the filters";
}

function markOf(clip) {
  if (clip.isUnsaved) return ["warning", "…", "Not saved yet"];
  if (isDropped(clip)) return ["error", "✕", "Dropped"];
  if (clip.isRefused) return ["error", "!", "The trainer will not get it"];
  if (clip.waits && !clip.isChanged) return ["warning", "●", "Waiting"];
  return clip.reviewed ? ["good", "✓", "Reviewed"] : ["", "", ""];
}

function describe(clip) {
  const parts = partsOf(clip), texts = parts.map(({ text }) => text).filter(Boolean);
  const words = texts.join(" | ") || clip.caption || clip.labels.join(", ");
  const reasons = isJoined(clip) ? ["joined"] : [...new Set([clip.reason, ...clip.flags])].filter(Boolean);
  return {
    mark: markOf(clip),
    words: words || placeOf(clip),
    isDropped: isDropped(clip),
    seconds: `${parts.map(({ start, end }) => (end - start).toFixed(1)).join(" + ")} s`,
    reasons: reasons.map((reason) => (reason === "drop_list" ? "dropped" : reason)).join(" · "),
    origin: [clip.speaker, words && placeOf(clip)].filter(Boolean).join(" · "),
  };
}

function item({ mark: [style, sign, title], words, isDropped, seconds, reasons, origin }, index) {
  const element = make("li", "",
    Object.assign(make("span", `mark ${style}`, sign), { title }),
    Object.assign(make("span", isDropped ? "dropped" : "", words), { dir: "auto" }),
    make("span", "muted", seconds),
    make("span", "muted origin", make("span", "warning", reasons), reasons && origin && " · ", origin));
  if (index === state.cursor) element.ariaCurrent = "true";
  return element;
}

function showList() {
  showFilters();
  const first = pageStart(), { order, cursor } = state;
  const rows = order.slice(first, first + PAGE_ROWS).map((_, index) => shown(idAt(first + index))).filter(Boolean).map(describe);
  fill($("list"), [rows, cursor], () => rows.map((row, index) => item(row, first + index)));
  $("clips").ariaBusy = String(isListing());
  const isEmpty = $("list").children.length === 0;
  const noMatch = state.inAllTabs ? `No clip matches in this tab. The others have ${count(state.inAllTabs, "clip")}.` : "No clip matches.";
  $("position").textContent = isEmpty ? noMatch : `Clip ${number(cursor + 1)} of ${number(order.length)}`;
  $("previous").disabled = first === 0;
  $("next").disabled = first + PAGE_ROWS >= order.length;
}

for (const id of Object.keys(DROPDOWNS)) $(id).onchange = () => select({ [id]: $(id).value });
$("filter").oninput = () => select({ filter: $("filter").value });
for (const tab of $("status").children) tab.onclick = () => select({ status: tab.value });
$("clear").onclick = () => select(NO_FILTERS, { clip: state.clipId ?? "" });
$("previous").onclick = () => go(pageStart() - PAGE_ROWS, { isHeard: false });
$("next").onclick = () => go(pageStart() + PAGE_ROWS, { isHeard: false });

// Leaving a box saves it, which draws the list again between the press and the click. So the place counts.
$("list").onclick = ({ clientY }) => {
  const index = [...$("list").children].findIndex((row) => clientY <= row.getBoundingClientRect().bottom);
  if (index >= 0) go(pageStart() + index);
};
addView(showList);
