// Mending a clip's cuts: moving an edge, dividing and joining.

import { $, clamp } from "./dom.js";
import { pauseAt, playSpan, playTime } from "./player.js";
import { commitOpen, draft } from "./queue.js";
import { activePart, currentClip, hint, isDropped, partsOf, shown, state } from "./state.js";

const SHORTEST_SECONDS = 0.05, WORD_SECONDS = 0.5, EDGE_SECONDS = 0.8, SETTLE_MS = 600;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}。、，！？]/u;
const ONE_LENGTH = "All clips of this set have one length, which that would change.";
const inMs = (time) => Math.round(1000 * time) / 1000;
let settling = 0;

// Put a clip's parts in its draft. To mend a clip that a rule has dropped is to keep it.
export function draftParts(parts, options) {
  const clip = currentClip();
  if (!parts.some(({ start, end }) => start < clip.end - 0.001 && clip.start + 0.001 < end)) {
    return hint("That would leave nothing of this clip. Apply first, and then mend the new clips.");
  }
  const isUncut = parts.length === 1 && parts[0].start === clip.start && parts[0].end === clip.end;
  const spans = parts.map(({ text, ...span }) => (text || clip.text ? { ...span, text } : span));
  const labels = isUncut ? { cuts: null, text: parts[0].text } : { cuts: spans };
  if (isDropped(clip) && (!isUncut || (!clip.drop && clip.canKeep))) labels.drop = false;
  draft(clip.id, labels, options);
}

export const neighboursOf = (clip) => clip.neighbours.map((id) => shown(id)).filter(Boolean);

// The parts of the neighbours that are in the set.
export const spansBeside = (clip) => neighboursOf(clip).filter((other) => !isDropped(other)).flatMap(partsOf);

// Whether a clip's audio has become a part of another clip.
export function isJoined(clip) {
  const length = clip.end - clip.start;
  return isDropped(clip) && spansBeside(clip).some(({ start, end }) =>
    end - start > 1.01 * length && Math.min(end, clip.end) - Math.max(start, clip.start) > length / 2);
}

// Move the `start` or the `end` of a part. It stops at the next part or clip, and at the ends of the source.
// Where all clips have one length, the other edge moves with it.
export function moveEdge(index, edge, time) {
  const clip = currentClip(), parts = partsOf(clip), part = parts[index];
  if (state.overview.hasFixedLength && clip.duration - (clip.end - clip.start) > 0.001) return hint(ONE_LENGTH);
  const others = [...spansBeside(clip), ...parts.filter((other) => other !== part)];
  const earliest = Math.max(0, ...others.filter(({ start }) => start < part.start).map(({ end }) => Math.min(end, part.start)));
  const latest = Math.min(clip.sourceEnd, ...others.filter(({ end }) => end > part.end).map(({ start }) => Math.max(start, part.end)));
  const length = part.end - part.start, isFixed = state.overview.hasFixedLength;
  const [low, high] = edge === "start"
    ? [earliest, isFixed ? latest - length : part.end - SHORTEST_SECONDS]
    : [isFixed ? earliest + length : part.start + SHORTEST_SECONDS, latest];
  const target = Math.abs(time - clip[edge]) < 0.001 ? clip[edge] : inMs(time);
  const isBlocked = edge === "start" ? target < low && low > 0 : target > high && high < clip.sourceEnd;
  part[edge] = clamp(target, low, high);
  if (isFixed) Object.assign(part, edge === "start" ? { end: part.start + length } : { start: part.end - length });
  state.hint = isBlocked ? "The edge stops at its neighbour. Move that one's edge first, or join the two." : "";
  state.playhead = part.start;
  const before = partsOf(shown(clip.id, state.edits.filter(({ isDraft }) => !isDraft)))[index] ?? part;
  const mayChangeWords = part.text && Math.abs(part[edge] - before[edge]) > WORD_SECONDS;
  draftParts(parts, { question: mayChangeWords ? "The edge has moved far. Listen, and check the text." : undefined });
}

// Play what lies just inside an edge.
export function playEdge(index, edge) {
  const { start, end } = partsOf(currentClip())[index];
  if (!$("autoplay").checked) return;
  if (edge === "start") playSpan(start, Math.min(end, start + EDGE_SECONDS));
  else playSpan(Math.max(start, end - EDGE_SECONDS), end);
}

// Keys that move an edge in a row make one edit.
export function nudge(edge, seconds, index = activePart(partsOf(currentClip()))) {
  moveEdge(index, edge, partsOf(currentClip())[index][edge] + seconds);
  playEdge(index, edge);
  clearTimeout(settling);
  settling = setTimeout(settle, SETTLE_MS);
}

export function settle() {
  if (!settling) return;
  clearTimeout(settling);
  settling = 0;
  commitOpen();
}

export function edgeToPlayhead(edge) {
  pauseAt();
  const parts = partsOf(currentClip());
  const index = edge === "start" ? activePart(parts) : Math.max(0, parts.findLastIndex(({ start }) => start < state.playhead));
  moveEdge(index, edge, state.playhead);
  commitOpen();
  playEdge(index, edge);
}

// A text in two, between words, near a share of its length. The end of a sentence or a clause is preferred.
function divideText(text, share) {
  if (!text) return [null, null];
  const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)];
  const places = words.filter(({ index, isWordLike }) => index && (/\s/.test(text[index - 1]) || (isWordLike && UNSPACED.test(text[index - 1]))));
  const distance = (index) => Math.abs(index / text.length - share) - (/[.,;:!?。、，！？]\s*$/.test(text.slice(0, index)) ? 0.12 : 0);
  const [place = text.length] = places.map(({ index }) => index).sort((first, second) => distance(first) - distance(second));
  return [text.slice(0, place).trim() || null, text.slice(place).trim() || null];
}

function joinTexts(first, second) {
  const space = first && second && !(UNSPACED.test(first.at(-1)) && UNSPACED.test(second[0])) ? " " : "";
  return `${first ?? ""}${space}${second ?? ""}` || null;
}

// Where a text divides is a guess, so it is not saved before the user has accepted it.
export function divide() {
  if (state.overview.hasFixedLength) return hint(ONE_LENGTH);
  const time = inMs(playTime()), parts = partsOf(currentClip());
  const index = parts.findIndex(({ start, end }) => start + SHORTEST_SECONDS <= time && time <= end - SHORTEST_SECONDS);
  if (index < 0) return hint("First put the playhead inside the clip: click there, or stop playing there.");
  const part = parts[index], texts = divideText(part.text, (time - part.start) / (part.end - part.start));
  parts.splice(index, 1, { ...part, end: time, text: texts[0] }, { ...part, start: time, text: texts[1] });
  pauseAt(part.start);
  state.hint = "";
  draftParts(parts, { question: part.text ? "Listen to the parts, and check where the text divides." : undefined });
  commitOpen();
}

const merged = (first, second) => ({ ...first, end: Math.max(first.end, second.end), text: joinTexts(first.text, second.text) });

// The clip to join on one side: `step` is 1 for the next, and -1 for the previous.
export function neighbour(clip, step) {
  const beside = neighboursOf(clip).filter((other) => !isJoined(other) && step * (other.start - clip.start) > 0);
  return step > 0 ? beside[0] : beside.at(-1);
}

function doubtAboutJoining(clip, other, first, second) {
  if (isDropped(other)) return "The clip that you joined was dropped. Listen to the whole.";
  if (other.speaker !== clip.speaker) return "The clip that you joined has another speaker.";
  if (!first.text !== !second.text) return "One of the two clips had no text. Type the whole text.";
  if (second.start < first.end - SHORTEST_SECONDS && first.text) return "The two clips overlap. Check that no word is there twice.";
  if (second.start > first.end + 1) return `${(second.start - first.end).toFixed(1)} s lay between the two clips. Listen to the whole.`;
  return undefined;
}

// Join the part at the playhead to the part or the clip beside it.
export function join(step) {
  if (state.overview.hasFixedLength) return hint(ONE_LENGTH);
  const clip = currentClip();
  let parts = partsOf(clip), first = activePart(parts) + Math.min(0, step), options = {};
  if (!parts[first] || !parts[first + 1]) {
    const other = neighbour(clip, step);
    if (!other) return hint(`No clip ${step > 0 ? "follows" : "comes before"} this one in its source.`);
    const [earlier, later] = step > 0 ? [parts, partsOf(other)] : [partsOf(other), parts];
    options = { joined: other, question: doubtAboutJoining(clip, other, earlier.at(-1), later[0]) };
    parts = [...earlier, ...later];
    first = earlier.length - 1;
  }
  parts.splice(first, 2, merged(parts[first], parts[first + 1]));
  pauseAt(parts[first].start);
  state.hint = "";
  draftParts(parts, options);
  commitOpen();
}

// Move the word at the border between a part and the next: down to the next with 1, and up with -1.
export function moveWord(index, step) {
  const parts = partsOf(currentClip()), [first, second] = parts.slice(index);
  const text = (step > 0 ? first.text : second.text) ?? "";
  const words = UNSPACED.test(text) ? [...text] : text.split(/(?<=\s)/);
  if (step > 0) [second.text, first.text] = [joinTexts(words.pop()?.trim(), second.text), words.join("").trim() || null];
  else [first.text, second.text] = [joinTexts(first.text, words.shift()?.trim()), words.join("").trim() || null];
  draftParts(parts);
}

export function removePart(index) {
  const parts = partsOf(currentClip()).filter((_, other) => other !== index);
  pauseAt(parts[0].start);
  draftParts(parts);
  commitOpen();
}
