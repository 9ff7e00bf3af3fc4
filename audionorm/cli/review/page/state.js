// The page's one state. Other modules change it and call `render`, and each view shows it.

import { clock, isBox } from "./dom.js";

export const state = {
  overview: null, // What holds from one run to the next.
  progress: null, // The server's latest counts.
  order: [], // The positions of the clips that pass the filters.
  inAllTabs: 0, // How many pass them, whatever their status.
  cursor: 0, // The index in `order` of the clip that is shown.
  ids: new Map(), // The id at each position, as far as it is known.
  records: new Map(), // Clips and voices by id, as the server has them.
  edits: [], // What is not saved, oldest first.
  clipId: null,
  playhead: 0, // In seconds of the source.
  outage: "", // Why the server cannot be reached.
  saveError: "", // Why it takes no edits.
  applyError: "",
  isApplying: false,
  hint: "",
};

const views = [];
export const addView = (view) => views.push(view);
export const render = () => state.overview && views.forEach((view) => view());

export function hint(message) {
  state.hint = message;
  render();
}

export const changesOf = (edit) => [edit, ...edit.joined];
export const isTyping = () => isBox(document.activeElement) && Boolean(document.activeElement.closest("#editor"));

// A clip or a voice as the user has left it, saved or not.
export function shown(id, edits = state.edits) {
  if (!state.records.has(id)) return null;
  const record = { ...state.records.get(id) };
  for (const edit of edits) {
    for (const change of changesOf(edit).filter(({ clip }) => clip === id)) {
      Object.assign(record, change.labels, { isUnsaved: true }, edit.isDraft ? {} : { reviewed: edit.reviewed });
    }
  }
  return record;
}

export const currentClip = () => shown(state.clipId);
export const idAt = (index) => state.ids.get(state.order[index]);

// Take the server's records, unless later ones have come first.
export function remember({ progress, records }) {
  if (progress.revision >= state.progress.revision) state.progress = progress;
  for (const record of records) {
    if (progress.revision >= (state.records.get(record.id)?.revision ?? 0)) {
      state.records.set(record.id, { ...record, revision: progress.revision });
    }
  }
}

// The spans that a clip is made of, each with its text.
export function partsOf(clip) {
  const spans = clip.cuts ?? [{ start: clip.start, end: clip.end }];
  return spans.map((span) => ({ text: spans.length === 1 ? clip.text : null, ...span }));
}

// The index of the part that holds the playhead, or else of the next.
export function activePart(parts) {
  const index = parts.findIndex(({ end }) => state.playhead < end);
  return index < 0 ? parts.length - 1 : index;
}

export const isDropped = (clip) => clip.drop ?? Boolean(clip.reason && !clip.waits);
export const placeOf = (clip) => (clip.source ?? clip.id) + (clip.start ? ` at ${clock(clip.start)}` : "");
