// Which clips are listed, which one is shown, and keeping both as the server has them.

import { $, clamp, isBox } from "./dom.js";
import { play, stop } from "./player.js";
import { commitOpen, draftOf, send, undos } from "./queue.js";
import { ask, oneAtATime } from "./server.js";
import { currentClip, idAt, isTyping, partsOf, remember, render, state } from "./state.js";

const AHEAD = 80, WATCH_MS = 1000, ANSWER_SECONDS = 5;
export const NO_FILTERS = { filter: "", speaker: "", split: "", flag: "", source: "", status: "" };
export const view = { ...NO_FILTERS, sort: "" };

let version = 0; // Of the run that `state.order` belongs to.
let revision = 0; // Of the records around the cursor.
let wanted = null; // The clip to show when the list has been asked for, and the index to fall back on.
let placeTimer = 0;

export const isListing = () => Boolean(wanted);

function showClip(id) {
  if (id === state.clipId) return;
  commitOpen();
  stop();
  state.clipId = id;
  state.hint = "";
  state.playhead = id ? partsOf(currentClip())[0].start : 0;
  clearTimeout(placeTimer);
  placeTimer = setTimeout(keepPlace, 200);
}

function keepPlace() {
  const body = { ...view, clip: state.clipId ?? "", index: `${state.cursor}` };
  ask("place", {}, { body }).catch(() => {}); // The next move tries again.
}

// Fetch the records around an index. A clip with typing in it stays as the user saw it.
async function load(order, index, ofVersion) {
  const positions = order.slice(Math.max(0, index - AHEAD / 2), index + AHEAD);
  const answer = await ask("records", { positions });
  if (answer.progress.version !== ofVersion) return [];
  const records = answer.records.filter(({ id }) => !(isTyping() && id === state.clipId && draftOf(id)));
  remember({ ...answer, records });
  if (records.length === answer.records.length) revision = answer.progress.revision;
  return answer.records;
}

function notePositions(records) {
  for (const { id, position } of records) if (position !== undefined) state.ids.set(position, id);
}

async function fetchList() {
  const request = wanted, clip = request.clip ?? state.clipId ?? "";
  const answer = await ask("order", { ...view, clip });
  const index = answer.order.indexOf(answer.position);
  const cursor = index < 0 ? clamp(request.index ?? state.cursor, 0, answer.order.length - 1) : index;
  const records = await load(answer.order, cursor, answer.version);
  const overview = answer.version === state.overview.progress.version ? state.overview : await ask("overview");
  const hasMoved = request.clip === undefined && clip !== (state.clipId ?? "");
  if (request !== wanted || hasMoved || (answer.order.length && !records.length)) return;
  if (answer.version !== version) {
    state.ids.clear();
    if (version) undos.length = 0;
  }
  notePositions(records);
  Object.assign(state, { order: answer.order, inAllTabs: answer.inAllTabs, cursor, overview });
  version = answer.version;
  wanted = null;
  if (!isTyping()) showClip(idAt(cursor) ?? null);
}

// Do what it takes to show the output as it is now.
export const refresh = oneAtATime(async () => {
  try {
    if (!wanted) {
      remember({ progress: await ask("progress", {}, { seconds: ANSWER_SECONDS }), records: [] });
      if (state.progress.version !== version) wanted ??= {};
    }
    while (wanted) await fetchList();
    const isNearEdge = [-AHEAD / 4, AHEAD / 2].some((step) => !idAt(clamp(state.cursor + step, 0, state.order.length - 1)));
    if (state.progress.revision !== revision || (state.order.length && isNearEdge)) {
      notePositions(await load(state.order, state.cursor, version));
    }
    if (!isTyping()) showClip(idAt(state.cursor) ?? null);
    state.outage = "";
  } catch (error) {
    state.outage = error.message;
  }
  render();
});

// List the clips that pass the filters. Go to `clip` if it is among them, and else to `index`.
export async function select(changes, { clip = "", index = 0 } = {}) {
  Object.assign(view, changes);
  wanted = { clip, index };
  render();
  await refresh();
}

// Show the clip at an index. It plays, if the user wants that.
export function go(index, { isHeard = true } = {}) {
  commitOpen();
  if (index < 0 || index >= state.order.length) return render();
  if (idAt(index)) {
    if (isBox(document.activeElement)) document.activeElement.blur();
    state.cursor = index;
    showClip(idAt(index));
    if (isHeard && $("autoplay").checked) play();
  }
  render();
  $("clip").scrollIntoView({ block: "nearest" });
  if (!idAt(clamp(index + AHEAD / 2, 0, state.order.length - 1)) || !idAt(Math.max(0, index - AHEAD / 4))) refresh();
}

// Show a clip, whatever the filters are.
export async function goToClip(id) {
  const index = state.order.indexOf(state.records.get(id)?.position);
  if (idAt(index) === id) go(index, { isHeard: false });
  else await select(NO_FILTERS, { clip: id, index: state.cursor });
}

// Notice other tabs, runs, and a server that has gone or come back.
export function watch() {
  setInterval(() => {
    send();
    refresh();
  }, WATCH_MS);
}
