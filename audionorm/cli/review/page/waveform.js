// The picture of a clip in its source, with the edges that can be dragged.

import { moveEdge, playEdge, spansBeside } from "./cuts.js";
import { $, clamp, clock, fill, make, repeat, say } from "./dom.js";
import { isPlaying, pauseAt, playTime } from "./player.js";
import { commitOpen } from "./queue.js";
import { ask, oneAtATime } from "./server.js";
import { activePart, addView, currentClip, partsOf, render, state } from "./state.js";

const MARGIN_SECONDS = 1.5, LONGEST_SECONDS = 280, BINS = 256;
const stage = $("stage");

// The seconds that are in view, and the columns of the clip's own file and of its surroundings.
let scene = { clip: null };
let isDragging = false;

const share = (time) => (time - scene.start) / (scene.end - scene.start);
const timeAt = ({ clientX }) => {
  const { left, width } = stage.getBoundingClientRect();
  return scene.start + clamp((clientX - left) / width, 0, 1) * (scene.end - scene.start);
};

function place(element, { start, end }) {
  Object.assign(element.style, { left: `${100 * share(start)}%`, width: `${100 * (share(end) - share(start))}%` });
  return element;
}

// The view widens when an edge comes near its border, but not under the pointer.
function frame(clip, parts) {
  const first = Math.min(clip.start, parts[0].start), last = Math.max(clip.end, parts.at(-1).end);
  const margin = Math.max(MARGIN_SECONDS, (last - first) / 8);
  const widened = (by) => ({ start: Math.max(0, first - by), end: Math.min(clip.sourceEnd, last + by) });
  const needed = widened(margin / 3), isSame = scene.clip === clip.id;
  if (isSame && (isDragging || (scene.start <= needed.start && needed.end <= scene.end))) return;
  const file = isSame ? scene.file : { start: clip.start, end: clip.end, query: {} };
  const span = widened(margin), hasMore = span.start < clip.start || span.end > clip.end;
  const source = hasMore && span.end - span.start < LONGEST_SECONDS ? { ...span, query: span } : null;
  scene = { clip: clip.id, ...span, file, source };
}

// A source can take seconds to decode, so the clip's own file does not wait for it.
function loader(name) {
  return oneAtATime(async () => {
    const layer = scene[name], clip = scene.clip;
    if (!layer || layer.columns) return;
    try {
      layer.columns = await ask("waveform", { clip, ...layer.query }, { seconds: 120 });
    } catch (error) {
      if (!error.status) return; // It is asked for again when the server is back.
      Object.assign(layer, { columns: [], problem: error.message });
    }
    render();
  });
}
const loaders = [loader("file"), loader("source")];
const widestLayer = () => (scene.source?.columns?.length ? scene.source : scene.file);

function drawColumns(parts) {
  const { start, end, columns = [] } = widestLayer(), paths = { inside: "", outside: "" };
  const scale = 47 / Math.max(0.01, ...columns.flat().map(Math.abs)), width = (1000 * (share(end) - share(start))) / columns.length;
  columns.forEach(([low, high], index) => {
    const time = start + ((index + 0.5) / columns.length) * (end - start);
    const kind = parts.some((part) => part.start <= time && time < part.end) ? "inside" : "outside";
    paths[kind] += `M${(1000 * share(start) + index * width).toFixed(2)} ${(49.7 - high * scale).toFixed(1)}h${width.toFixed(2)}v${((high - low) * scale + 0.6).toFixed(1)}h-${width.toFixed(2)}z`;
  });
  for (const [kind, path] of Object.entries(paths)) $(kind).setAttribute("d", path);
}

const drawSpectrogram = oneAtATime(async () => {
  const layer = widestLayer(), canvas = $("spectrogram");
  if (canvas.layer === layer) return;
  const levels = await ask("spectrogram", { clip: scene.clip, ...layer.query }).catch(() => new Uint8Array(BINS));
  const width = levels.length / BINS, image = new ImageData(width, BINS);
  levels.forEach((level, index) => {
    const pixel = (BINS - 1 - (index % BINS)) * width + Math.floor(index / BINS);
    image.data.set([1.5 * level, 2.2 * level - 280, level < 110 ? 20 + level : 205 - 0.7 * level, 255], 4 * pixel);
  });
  Object.assign(place(canvas, layer), { width, layer });
  canvas.getContext("2d").putImageData(image, 0, 0);
});

export function toggleSpectrogram() {
  $("spectrum").hidden = !$("spectrum").hidden;
  $("show-spectrum").ariaPressed = String(!$("spectrum").hidden);
  render();
}

let animation = 0;
function showPlayhead() {
  $("playhead").style.left = `${100 * clamp(share(playTime()), 0, 1)}%`;
  $("time").textContent = clock(playTime(), 2);
  cancelAnimationFrame(animation);
  if (isPlaying()) animation = requestAnimationFrame(showPlayhead);
}

function showSpans(parts) {
  repeat($("spans"), $("span"), parts.length).forEach((element, index) => {
    place(element, parts[index]).classList.toggle("active", index === activePart(parts));
    for (const handle of element.children) {
      const time = parts[index][handle.dataset.edge];
      handle.dataset.index = index;
      Object.assign(handle, { ariaValueNow: time, ariaValueMin: scene.start, ariaValueMax: scene.end, ariaValueText: clock(time, 2) });
    }
  });
}

let drawn = "";
function showWaveform() {
  const clip = currentClip();
  if (!clip) return;
  const parts = partsOf(clip);
  frame(clip, parts);
  if (!state.outage) loaders.forEach((load) => load());
  const spans = parts.map(({ start, end }) => [start, end]), layer = widestLayer();
  const picture = JSON.stringify([clip.id, scene.start, scene.end, spans, layer.start, layer.end, layer.columns?.length]);
  if (picture !== drawn) drawColumns(parts);
  drawn = picture;
  showSpans(parts);
  const beside = spansBeside(clip).filter(({ start, end }) => start < scene.end && scene.start < end);
  fill($("beside"), [picture, beside], () => beside.map(({ start, end, text }) =>
    place(make("div", start < clip.start ? "before" : "", make("bdi", "", text)), { start: Math.max(start, scene.start), end: Math.min(end, scene.end) })));
  $("view-start").textContent = clock(scene.start);
  $("view-end").textContent = clock(scene.end);
  say($("no-sound"), scene.file.problem ?? (scene.source?.problem && `Its surroundings are not shown. ${scene.source.problem}`));
  if (!$("spectrum").hidden) drawSpectrogram();
  showPlayhead();
}

stage.onpointerdown = (event) => {
  if (event.button) return;
  const handle = event.target.closest(".handle"), clip = state.clipId;
  if (!handle) return pauseAt(timeAt(event));
  event.preventDefault();
  document.activeElement.blur();
  const index = Number(handle.dataset.index), edge = handle.dataset.edge;
  const offset = partsOf(currentClip())[index][edge] - timeAt(event);
  isDragging = true;
  stage.setPointerCapture(event.pointerId);
  stage.onpointermove = (move) => state.clipId === clip && moveEdge(index, edge, timeAt(move) + offset);
  stage.onlostpointercapture = () => {
    isDragging = false;
    stage.onpointermove = stage.onlostpointercapture = null;
    commitOpen();
    if (state.clipId === clip) playEdge(index, edge);
    render();
  };
};
$("show-spectrum").onclick = toggleSpectrogram;
addView(showWaveform);
