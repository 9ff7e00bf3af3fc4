// The top of the page: the verdict, what the last run said, and what is not saved.

import { apply } from "./commands.js";
import { $, button, count, fill, make, number, say } from "./dom.js";
import { goToClip } from "./navigation.js";
import { commit, discard, isOpen } from "./queue.js";
import { addView, changesOf, state } from "./state.js";
import { countOverflow } from "./storage.js";

function showVerdict() {
  const { title, verdict } = state.overview, { clips, reviewed, unapplied } = state.progress;
  const isApplying = state.isApplying || (state.progress.isApplying && !state.outage);
  document.title = `${title} · audionorm review`;
  $("title").textContent = title;
  say($("verdict"), isApplying ? "Applying your changes…" : verdict);
  $("verdict").className = isApplying ? "muted" : verdict.startsWith("Fit") ? "good" : "error";
  say($("apply-error"), state.applyError);
  $("reviewed").textContent = `${number(reviewed)} of ${number(clips)} reviewed`;
  Object.assign($("progress"), { max: clips || 1, value: reviewed });
  $("apply").textContent = unapplied ? `Apply ${count(unapplied, "change")}` : "Apply changes";
  $("apply").classList.toggle("main", unapplied > 0);
  $("apply").disabled = isApplying;
}

function findingItems({ total, first }) {
  const items = first.map(({ path, line, message }) => make("li", "", path && make("span", "path", line ? `${path}, line ${line}: ` : `${path}: `), message));
  const [{ severity, code, fix }] = first, more = total - first.length;
  return make("div", "finding",
    make("b", severity, `${severity === "error" ? "Error" : "Warning"}: ${code}`),
    make("ul", "", ...items, more > 0 && make("li", "muted", `and ${number(more)} more, in findings.jsonl`)),
    make("p", "muted", fix));
}

let shownRun = null;
function showRun() {
  const { findings, changes, notes, progress } = state.overview;
  if (shownRun === progress.version) return;
  shownRun = progress.version;
  const totalOf = (severity) => findings.filter(({ first }) => first[0].severity === severity).reduce((sum, { total }) => sum + total, 0);
  const problems = ["error", "warning"].filter(totalOf).map((severity) => count(totalOf(severity), severity)).join(" and ");
  const changed = Object.entries(changes ?? {}).filter(([, clips]) => clips).map(([change, clips]) => `${count(clips, "clip")} ${change}`);
  const applied = changes && `Applied: ${changed.join(", ") || "no clip changed"}.`;
  $("run-title").textContent = [applied, problems && `The run gave ${problems}.`].filter(Boolean).join(" ");
  $("run-details").replaceChildren(...findings.map(findingItems), ...notes.map((note) => make("p", "", note)));
  $("run").hidden = !$("run-title").textContent;
  $("run").classList.toggle("empty", !$("run-details").children.length);
  $("run").open = Boolean(changes || totalOf("error"));
}

const WORDS = {
  drop: (value) => (value ? "drop" : "keep"),
  keep: (value) => (value ? "keep" : "leave out"),
  labels: (labels) => `labels “${labels.join(", ")}”`,
  cuts: (cuts) => cuts?.map(({ start, end, text }) => `${start.toFixed(2)} to ${end.toFixed(2)} s${text ? ` “${text}”` : ""}`).join(", ") ?? "its old cuts",
};

function describe(edit) {
  const words = Object.entries(edit.labels).map(([name, value]) => WORDS[name]?.(value) ?? `${name} “${value ?? ""}”`);
  if (changesOf(edit).length > 1) words.push("with its neighbour");
  return words.join(", ") || (edit.reviewed ? "accept" : "undo");
}

function unsavedItem(edit) {
  const isVoice = state.overview.voices.includes(edit.clip), needsUser = edit.isDraft && !isOpen(edit);
  return make("li", "",
    isVoice ? make("b", "", edit.title) : button(edit.title, () => goToClip(edit.clip), "link"),
    make("bdi", "", describe(edit)),
    needsUser && make("span", "warning", edit.question ?? "This was typed, and not saved."),
    needsUser && make("span", "buttons", button("Save", () => commit(edit)), button("Discard", () => discard(edit))));
}

function showUnsaved() {
  const { edits } = state, trouble = state.outage || state.saveError;
  const needsUser = edits.some((edit) => edit.isDraft && !isOpen(edit) && (edit.clip !== state.clipId || state.applyError));
  say($("saved"), edits.length ? `${count(edits.length, "change")} not saved` : "All changes saved");
  $("saved").className = `pill ${edits.length ? "warning" : "good"}`;
  $("unsaved").hidden = !trouble && !needsUser;
  if ($("unsaved").hidden) return;
  const kept = countOverflow() ? "Keep this tab open until your changes are saved." : "This browser keeps your changes until then.";
  say($("failure"), trouble ? `${trouble} ${edits.length ? kept : ""}` : "These changes wait for you.");
  fill($("unsaved-list"), edits, () => edits.map(unsavedItem));
}

$("apply").onclick = apply;
window.addEventListener("beforeunload", (event) => state.edits.length && event.preventDefault());
[showVerdict, showRun, showUnsaved].forEach(addView);
