// What the user does with a whole clip, and with the whole set.

import { isJoined } from "./cuts.js";
import { count } from "./dom.js";
import { go, goToClip, refresh } from "./navigation.js";
import { commit, commitOpen, discard, draft, draftOf, enqueue, send, undos } from "./queue.js";
import { ask } from "./server.js";
import { currentClip, hint, isDropped, remember, render, state } from "./state.js";

// Save the clip as it is shown, and go on. One that waits is let in. One that was dropped stays so.
export function accept() {
  const clip = currentClip();
  if (clip.doubts.length && clip.drop === null) draft(clip.id, { drop: false });
  const edit = draftOf(clip.id) ?? (clip.reviewed ? null : { clip: clip.id, labels: {}, was: {} });
  if (edit) commit(edit);
  document.activeElement.blur();
  if (state.cursor + 1 < state.order.length) go(state.cursor + 1);
  else hint("That was the last clip.");
}

export function discardDraft() {
  const edit = draftOf(state.clipId);
  if (edit) discard(edit);
  document.activeElement.blur();
  hint("");
}

export function dropOrKeep() {
  commitOpen();
  const clip = currentClip(), drop = !isDropped(clip);
  if (isJoined(clip)) return hint("Its audio is in a neighbour now. Undo the join, or divide that clip.");
  if (!drop && !clip.canKeep) return hint(`It cannot be kept from here. ${clip.explanation}`);
  if (draftOf(clip.id)) return hint("First save your change with Enter, or discard it with Esc.");
  // To take back one's own drop is not to accept a clip that waits.
  const value = drop || (clip.reason ? false : null);
  commit({ clip: clip.id, labels: { drop: value }, was: { drop: clip.drop } });
  if (drop) go(state.cursor + 1);
}

export function undo() {
  commitOpen();
  if (draftOf(state.clipId)) return discardDraft();
  const edit = undos.pop();
  if (!edit) return hint("There is nothing to undo.");
  enqueue(edit);
  render();
  if (!state.overview.voices.includes(edit.clip)) goToClip(edit.clip);
}

export async function apply() {
  commitOpen();
  Object.assign(state, { isApplying: true, applyError: "" });
  const waiting = new Set(state.edits.map(({ id }) => id));
  render();
  try {
    await send();
    const unsaved = state.edits.filter((edit) => waiting.has(edit.id));
    if (unsaved.length) throw new Error(`First save or discard ${count(unsaved.length, "change")}.`);
    const { progress } = await ask("apply", {}, { body: {}, seconds: 0 });
    remember({ progress, records: [] });
    await refresh();
  } catch (error) {
    state.applyError = `Not applied. ${error.message}`;
  }
  state.isApplying = false;
  render();
}
