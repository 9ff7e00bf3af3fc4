// The keyboard. In a box, a key is text. Elsewhere it is a command, unless the user seems to be typing.

import { accept, discardDraft, dropOrKeep, undo } from "./commands.js";
import { divide, edgeToPlayhead, join, nudge, settle } from "./cuts.js";
import { $, isBox } from "./dom.js";
import { editField, keyInEditor } from "./editor.js";
import { PAGE_ROWS } from "./list.js";
import { go, goToClip } from "./navigation.js";
import { pauseAt, playAround, playOrPause, playTime } from "./player.js";
import { checkpoint } from "./queue.js";
import { currentClip, state } from "./state.js";
import { toggleSpectrogram } from "./waveform.js";

const STEP_SECONDS = 0.02, BIG_STEP_SECONDS = 0.2, WORD_MS = 500;
const step = (event) => (event.shiftKey ? BIG_STEP_SECONDS : STEP_SECONDS);

function movePlayhead(event, direction) {
  const handle = event.target.closest(".handle");
  if (handle) return nudge(handle.dataset.edge, direction * step(event), Number(handle.dataset.index));
  pauseAt(Math.min(currentClip().sourceEnd, Math.max(0, playTime() + 5 * direction * step(event))));
}

const NUDGES = {
  q: (event) => nudge("start", -step(event)),
  w: (event) => nudge("start", step(event)),
  o: (event) => nudge("end", -step(event)),
  p: (event) => nudge("end", step(event)),
  arrowleft: (event) => movePlayhead(event, -1),
  arrowright: (event) => movePlayhead(event, 1),
};
const MOVES = {
  j: () => go(state.cursor + 1),
  k: () => go(state.cursor - 1),
  arrowdown: () => go(state.cursor + 1),
  arrowup: () => go(state.cursor - 1),
  pagedown: () => go(Math.min(state.cursor + PAGE_ROWS, state.order.length - 1)),
  pageup: () => go(Math.max(state.cursor - PAGE_ROWS, 0)),
};
// These do not repeat while their key is held.
const COMMANDS = {
  " ": playOrPause,
  c: playAround,
  s: toggleSpectrogram,
  e: () => editField(),
  n: () => editField("speaker"),
  l: () => editField("labels"),
  "[": () => edgeToPlayhead("start"),
  "]": () => edgeToPlayhead("end"),
  x: divide,
  m: (event) => join(event.shiftKey ? -1 : 1),
  enter: accept,
  escape: discardDraft,
  d: dropOrKeep,
};
const WITHOUT_A_CLIP = { u: undo, "/": () => $("filter").focus(), "?": () => $("help").toggleAttribute("open") };

// The letters that were pressed in quick succession: when the last was, and what came before the first.
let word = null;

function noteLetter() {
  if (!word || Date.now() - word.time > WORD_MS) word = { clip: state.clipId, rollBack: checkpoint() };
  word.time = Date.now();
}

// A letter that is no command shows that the user takes the page for a box. So were the letters just before it.
function pauseKeys() {
  noteLetter();
  settle();
  word.rollBack();
  if (word.clip && word.clip !== state.clipId) goToClip(word.clip);
  word = null;
  $("paused").hidden = false;
}

// On a keyboard that has no Latin letters, a key counts by its place.
function nameOf(event) {
  const name = /^[ -~]/.test(event.key) || !event.code.startsWith("Key") ? event.key : event.code.slice(3);
  return name.toLowerCase();
}

function commandFor(event) {
  const name = nameOf(event), isLetter = [...event.key].length === 1;
  const isAltGraph = event.getModifierState("AltGraph") || (event.altKey && "[]".includes(name));
  if ((event.ctrlKey || event.metaKey || event.altKey) && !isAltGraph) {
    return name === "z" && !event.altKey && !event.shiftKey && $("paused").hidden ? undo : null;
  }
  if (!$("paused").hidden) {
    const resumes = /^(escape|enter|arrow)/.test(name);
    return resumes || isLetter ? () => ($("paused").hidden = resumes) : null;
  }
  // A control that was reached by Tab has its usual keys.
  if (event.target.matches("select") && name !== "escape" && !/^\S$/.test(name)) return name === "enter" ? () => event.target.blur() : null;
  if (event.target.matches("button, input, summary") && ["enter", " "].includes(name)) return null;

  const repeating = NUDGES[name] ?? MOVES[name], command = repeating ?? COMMANDS[name] ?? WITHOUT_A_CLIP[name];
  const isCapital = event.shiftKey && /^[a-z]$/.test(name) && !NUDGES[name] && name !== "m";
  if (!command || isCapital) return isLetter ? pauseKeys : null;
  if ((event.repeat && !repeating) || !(state.clipId || WITHOUT_A_CLIP[name])) return () => {};
  return () => {
    if (!NUDGES[name]) settle();
    if (isLetter) noteLetter();
    else word = null;
    command(event);
  };
}

function actionFor(event) {
  // While an input method composes, Enter and Esc are its own. Safari says so only by the code 229.
  if (event.isComposing || event.keyCode === 229 || !event.key) return null;
  if (!isBox(event.target)) return commandFor(event);
  word = null;
  if (event.target.closest("#editor")) return keyInEditor(event);
  return ["Enter", "Escape"].includes(event.key) ? () => event.target.blur() : null;
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

// A control that was used with the pointer gives the keys back.
let usesPointer = false;
document.addEventListener("keydown", () => (usesPointer = false));
document.addEventListener("pointerdown", () => {
  usesPointer = true;
  word = null;
  $("paused").hidden = true;
  settle();
}, true);
document.addEventListener("focusin", (event) => isBox(event.target) && settle());
document.addEventListener("click", (event) => event.detail && event.target.closest("button, summary, [type=checkbox]")?.blur());
document.addEventListener("change", (event) => usesPointer && event.target.matches("select, [type=checkbox]") && event.target.blur());
