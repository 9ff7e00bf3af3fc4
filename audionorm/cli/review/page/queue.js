// The one queue of edits. An edit leaves it only when the server has it on disk, or the user discards it.
//
// An edit begins as a draft, which each key adds to. Once it is committed it never changes, and is sent until
// it is answered. The server knows it by its id, so it may be sent twice. A draft with a `question`, or one
// that another tab left, waits until the user accepts it.

import { ask, oneAtATime } from "./server.js";
import { changesOf, placeOf, remember, render, shown, state } from "./state.js";
import * as storage from "./storage.js";

const SAVE_SECONDS = 4;
const REFUSALS = [400, 409, 413];
const TAB = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
let lastTime = 0;

// The edits that take back this tab's: all of them, and those that the user can still undo.
const takeBacks = [];
export const undos = [];

// Ids sort in the order in which they were made.
function newId() {
  lastTime = Math.max(lastTime + 1, Date.now(), ...state.edits.map(({ id }) => parseInt(id, 36) + 1));
  return `${lastTime.toString(36).padStart(9, "0")}_${TAB}`;
}

function same(first, second) {
  const sorted = (_, value) => (value?.constructor === Object ? Object.entries(value).sort() : value);
  return JSON.stringify(first, sorted) === JSON.stringify(second, sorted);
}

// Read the queue again. What has left it since was saved, by this tab or another.
function read() {
  const edits = storage.all();
  for (const edit of state.edits.filter(({ id, isDraft }) => !isDraft && !edits.some((other) => other.id === id))) {
    for (const { clip, labels } of changesOf(edit)) {
      Object.assign(state.records.get(clip) ?? {}, labels, { reviewed: edit.reviewed });
    }
  }
  state.edits = edits;
}

export const draftOf = (id) => state.edits.findLast((edit) => edit.isDraft && edit.clip === id);
export const isOpen = (edit) => edit.isDraft && edit.tab === TAB && !edit.question;

// Add new values for a clip or a voice to its draft. `joined` is a neighbour that the clip takes in.
export function draft(id, labels, { joined, question } = {}) {
  const edit = draftOf(id) ?? { id: newId(), clip: id, labels: {}, was: {}, joined: [], isDraft: true };
  const before = shown(id, state.edits.filter((other) => other !== edit));
  for (const [name, value] of Object.entries(labels)) {
    if (!(name in edit.was)) edit.was[name] = before[name];
    edit.labels[name] = value;
    if (same(value, edit.was[name])) {
      delete edit.labels[name];
      delete edit.was[name];
    }
  }
  if (joined) edit.joined.push({ clip: joined.id, labels: { drop: true }, was: { drop: joined.drop } });
  Object.assign(edit, { tab: TAB, title: placeOf(before), question: question ?? edit.question });
  if (Object.keys(edit.labels).length || edit.joined.length) storage.put(edit);
  else storage.remove(edit.id);
  read();
  render();
}

const inverse = ({ clip, labels, was }) => ({ clip, labels: was, was: labels });

// Add an edit to those that are sent. Returns the edit that takes it back.
export function enqueue({ clip, labels, was, joined = [], reviewed = true, undoes = "", title, isRefused }) {
  const wasReviewed = Boolean(shown(clip)?.reviewed);
  const edit = { id: newId(), clip, labels, was, joined, reviewed, undoes, title: title ?? placeOf(shown(clip)), overrules: isRefused };
  storage.put(edit);
  read();
  send();
  takeBacks.push({ ...inverse(edit), joined: joined.map(inverse), reviewed: wasReviewed, undoes: edit.id, title: edit.title });
  return takeBacks.at(-1);
}

export function commit(edit) {
  undos.push(enqueue(edit));
  if (edit.id) storage.remove(edit.id);
  read();
  render();
}

// Commit what the user was doing in this tab.
export const commitOpen = () => state.edits.filter(isOpen).forEach(commit);

export function discard(edit) {
  storage.remove(edit.id);
  read();
  render();
}

async function save(edit) {
  const { id, clip, labels, was, joined, reviewed, undoes } = edit;
  const body = { id, clip, labels, was, joined, reviewed, undoes };
  if (edit.overrules) Object.assign(body, { was: {}, joined: joined.map((change) => ({ ...change, was: {} })) });
  try {
    const answer = await ask("save", {}, { body, seconds: SAVE_SECONDS });
    storage.remove(id);
    read();
    remember(answer);
  } catch (error) {
    if (!REFUSALS.includes(error.status)) throw error;
    storage.put({ ...edit, isDraft: true, isRefused: true, undoes: "", question: error.message });
    undos.splice(0, Infinity, ...undos.filter((undo) => undo.undoes !== id));
    read();
  }
}

// Send the committed edits, oldest first, as far as the server takes them.
export const send = oneAtATime(async () => {
  read();
  try {
    for (let edit; (edit = state.edits.find(({ isDraft }) => !isDraft)); render()) {
      await save(edit);
      state.saveError = "";
    }
    state.saveError = "";
  } catch (error) {
    state.saveError = error.message;
  }
  render();
});

// Returns a function that takes back all that this tab does from now on, also its undoing.
export function checkpoint() {
  const first = takeBacks.length, stack = [...undos], drafts = structuredClone(state.edits.filter(({ isDraft }) => isDraft));
  return () => {
    state.edits.filter(({ isDraft, tab }) => isDraft && tab === TAB).forEach(({ id }) => storage.remove(id));
    takeBacks.splice(first).reverse().forEach(enqueue);
    drafts.forEach(storage.put);
    undos.splice(0, Infinity, ...stack);
    read();
    render();
  };
}
