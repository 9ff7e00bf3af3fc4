// The clip that is shown: its facts, its boxes, and what the trainer says to them.

import { accept, discardDraft, dropOrKeep, undo } from "./commands.js";
import { divide, draftParts, isJoined, join, moveWord, neighbour, removePart } from "./cuts.js";
import { $, clock, fill, isBox, make, repeat, say, showValue, typedValue } from "./dom.js";
import { select } from "./navigation.js";
import { isPlaying, pauseAt, playAround, playOrPause, playSpan } from "./player.js";
import { commitOpen, draft, draftOf, isOpen, undos } from "./queue.js";
import { ask, oneAtATime } from "./server.js";
import { activePart, addView, currentClip, isDropped, partsOf, render, state } from "./state.js";

const FIELDS = { speaker: $("speaker-box"), caption: $("caption"), labels: $("labels") };
const textBoxes = () => [...$("parts").querySelectorAll("textarea")];

// The server's objections, and the clip and the parts that they are about.
let checked = { key: "", clip: "", objections: [], heard: null };
const checkKey = (clip) => JSON.stringify([clip.id, state.progress.version, partsOf(clip)]);

const check = oneAtATime(async () => {
  const clip = currentClip();
  if (!clip || checkKey(clip) === checked.key) return;
  const key = checkKey(clip), body = partsOf(clip).map(({ start, end, text }) => ({ start, end, text }));
  try {
    checked = { key, clip: clip.id, ...(await ask("check", { clip: clip.id }, { body })) };
  } catch (error) {
    checked = { key: error.status ? key : "", clip: clip.id, objections: [], heard: null };
    if (!error.status) return; // It is asked again when the server is back.
  }
  render();
});

function stateOf(clip) {
  if (clip.isUnsaved) return ["warning", "Not saved yet"];
  if (isDropped(clip)) return ["error", isJoined(clip) ? "Joined to a neighbour" : "Dropped"];
  if (clip.isChanged) return ["good", "Saved"];
  if (clip.waits) return ["warning", "Waiting"];
  return clip.reviewed ? ["good", "Reviewed"] : ["muted", "Not reviewed"];
}

function reasonOf(clip) {
  if (clip.drop === false && clip.reason) return `The last run left it out. ${clip.explanation} Apply brings it back.`;
  if (clip.reason) return `The last run left it out. ${clip.explanation}`;
  if (clip.doubts.length) return `It waits outside the lists until you correct or accept it. It ${clip.doubts.join(", and ")}.`;
  return clip.waits ? "It waits outside the lists until you type its text." : "";
}

function showFacts(clip, parts) {
  $("name").textContent = clip.source;
  const [style, label] = stateOf(clip);
  Object.assign($("state"), { className: `pill ${style}`, textContent: label });
  const scores = Object.entries(clip.scores).map(([name, score]) => `${name} ${Number(score.toFixed(2))}`);
  const [start, end] = [parts[0].start, parts.at(-1).end];
  const facts = [`${(end - start).toFixed(2)} s from ${clock(start, 2)}`, clip.split, `peak ${clip.peak_db.toFixed(1)} dB`];
  $("facts").textContent = [...facts, ...scores, clip.isRecognized && "text by a model", ...clip.flags].filter(Boolean).join(" · ");
  say($("reason"), reasonOf(clip));
  const events = clip.events.map(({ label, start, end }) => `${label} (${start.toFixed(2)} to ${end.toFixed(2)} s)`);
  say($("events"), events.length && `Events: ${events.join(", ")}`);
}

// What keeps a clip out comes alone. Lesser doubts show once that is mended.
function objectionItems(objections) {
  const grave = objections.filter(({ keepsOut }) => keepsOut).map(({ message }) => message).join(" ");
  if (grave) return [make("li", "error", make("b", "", "The trainer will not get this clip. "), grave)];
  return objections.map(({ message }) => make("li", "warning", message));
}

function showParts(clip, parts) {
  const hasText = state.overview.fields.includes("text"), isChecked = checked.clip === clip.id;
  repeat($("parts"), $("part"), parts.length).forEach((element, index) => {
    const { start, end, text } = parts[index], box = element.querySelector("textarea");
    const title = parts.length > 1 ? `Part ${index + 1}, ${(end - start).toFixed(2)} s` : "Text";
    const objections = (isChecked && checked.objections[index]) || [];
    Object.assign(box, { id: index ? `text-${index + 1}` : "text", hidden: !hasText });
    box.setAttribute("aria-invalid", objections.some(({ keepsOut }) => keepsOut));
    Object.assign(element.querySelector("label"), { htmlFor: box.id, textContent: title });
    element.querySelector(".title").hidden = !hasText && parts.length === 1;
    element.classList.toggle("active", index === activePart(parts));
    showValue(box, text, { isSaved: !clip.isUnsaved });
    element.querySelector("[data-do=remove]").hidden = parts.length === 1;
    element.querySelector(".words").hidden = !hasText || index === parts.length - 1;
    fill(element.querySelector(".objections"), objections, () => objectionItems(objections));
  });
  $("parts").classList.toggle("divided", parts.length > 1);
  const heard = isChecked && checked.heard, tags = { same: "span", heard: "ins", text: "del" };
  $("heard").hidden = !heard;
  fill($("heard"), heard, () => [make("span", "muted", "Heard: "), ...(heard || []).flatMap(([kind, words]) =>
    [make(tags[kind], "", words.trimEnd()), words.slice(words.trimEnd().length)])]);
}

function showEditor() {
  const clip = currentClip();
  $("editor").hidden = !clip;
  if (!clip) return;
  const parts = partsOf(clip), edit = draftOf(clip.id);
  showFacts(clip, parts);
  showParts(clip, parts);
  for (const [name, box] of Object.entries(FIELDS)) {
    box.closest(".field").hidden = name !== "speaker" && !state.overview.fields.includes(name) && box !== document.activeElement;
    showValue(box, name === "labels" ? clip.labels.join(", ") : clip[name], { isSaved: !clip.isUnsaved });
  }
  say($("question"), edit && !isOpen(edit) && `${edit.question ?? "This was typed, and not saved."} Enter saves your change, and Esc discards it.`);
  say($("hint"), state.hint);
  $("play").firstChild.textContent = isPlaying() ? "Stop " : "Play ";
  $("drop").firstChild.textContent = isDropped(clip) ? "Keep " : "Drop ";
  $("accept").firstChild.textContent = isDropped(clip) && !edit ? "Next " : "Accept ";
  $("undo").disabled = !undos.length && !edit;
  const active = activePart(parts);
  $("join-previous").disabled = active === 0 && !neighbour(clip, -1);
  $("join-next").disabled = active === parts.length - 1 && !neighbour(clip, 1);
  if (checkKey(clip) !== checked.key && !state.outage) check();
}

// Go to a box: the one that is named, or else that of the part at the playhead.
export function editField(name) {
  const boxes = name ? [FIELDS[name]] : [textBoxes()[activePart(partsOf(currentClip()))], FIELDS.caption, FIELDS.labels];
  const box = boxes.find((candidate) => candidate.checkVisibility());
  box?.focus();
  box?.setSelectionRange(name === "speaker" ? 0 : box.value.length, box.value.length);
}

// The few keys that are no text in a box.
export function keyInEditor(event) {
  const boxes = textBoxes(), index = boxes.indexOf(event.target), isHeld = event.ctrlKey || event.metaKey;
  if (event.key === "Escape") return discardDraft;
  if (event.key !== "Enter") return null;
  if (event.repeat) return () => {};
  if (isHeld) return playOrPause;
  if (index < 0 || index === boxes.length - 1) return accept;
  return () => boxes[index + 1].focus();
}

function typedLabels(clip) {
  // A label may hold a comma, so those that are known are found first.
  let text = FIELDS.labels.value;
  const known = [...clip.labels, ...state.overview.choices.labels].filter((label) => label.includes(","));
  for (const label of known) text = text.replaceAll(label, () => label.replaceAll(",", "\0"));
  return [...new Set(text.split(/[,，]/).map((label) => label.replaceAll("\0", ",").trim()).filter(Boolean))];
}

$("editor").addEventListener("input", ({ target }) => {
  const clip = currentClip(), index = textBoxes().indexOf(target), parts = partsOf(clip);
  const name = Object.keys(FIELDS).find((field) => FIELDS[field] === target);
  if (name) draft(clip.id, { [name]: name === "labels" ? typedLabels(clip) : typedValue(target, clip[name]) });
  if (index < 0) return;
  parts[index].text = typedValue(target, parts[index].text);
  draftParts(parts);
});

// A box keeps the focus while another window has it, and its text may be only half typed then.
$("editor").addEventListener("focusout", ({ target, relatedTarget }) => {
  const staysInBoxes = relatedTarget && isBox(relatedTarget) && $("editor").contains(relatedTarget);
  if (isBox(target) && target !== document.activeElement && !staysInBoxes) commitOpen();
});

$("parts").addEventListener("focusin", ({ target }) => {
  const parts = partsOf(currentClip()), index = textBoxes().indexOf(target);
  if (index < 0 || index === activePart(parts)) return;
  pauseAt(parts[index].start);
  if ($("autoplay").checked) playSpan(parts[index].start, parts[index].end);
});

$("parts").addEventListener("click", ({ target }) => {
  const index = [...$("parts").children].indexOf(target.closest(".part"));
  const actions = { remove: () => removePart(index), down: () => moveWord(index, 1), up: () => moveWord(index, -1) };
  actions[target.dataset.do]?.();
  if (target.dataset.do) commitOpen();
});

const BUTTONS = {
  accept, undo, divide,
  drop: dropOrKeep,
  play: playOrPause,
  around: playAround,
  "join-previous": () => join(-1),
  "join-next": () => join(1),
  name: () => select({ source: currentClip().source, sort: "source" }, { clip: state.clipId }),
};
for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = () => action();
addView(showEditor);
