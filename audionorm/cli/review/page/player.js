// Playing, and the playhead. Times are seconds of the clip's source.

import { $ } from "./dom.js";
import { address } from "./server.js";
import { activePart, currentClip, hint, partsOf, render, state } from "./state.js";

const AROUND_SECONDS = 1;
const audio = $("player");
let playing = null;

export const isPlaying = () => Boolean(playing);
export const playingSample = () => playing?.sample;

// Where the sound is now. The playhead follows it only when it is stopped.
export function playTime() {
  return playing && !playing.sample ? playing.offset + audio.currentTime : state.playhead;
}

export function stop() {
  playing = null;
  audio.pause();
}

function start(query, from, what) {
  playing = what;
  audio.src = address("audio", query);
  audio.currentTime = from;
  audio.play().catch((error) => {
    if (playing !== what) return;
    stop();
    hint(error.name === "NotSupportedError" ? "This audio cannot be played from here." : "");
  });
  render();
}

// Play exactly a span, and then put the playhead at `rest`.
export function playSpan(from, to, rest = state.playhead) {
  const clip = currentClip();
  if (from >= clip.start && to === clip.end) start({ clip: clip.id }, from - clip.start, { offset: clip.start, rest });
  else start({ clip: clip.id, start: from, end: to }, 0, { offset: from, rest });
}

// Play from the playhead to the end of its part. The next part is then ready to be played.
export function play() {
  if (!state.clipId) return;
  const parts = partsOf(currentClip()), index = activePart(parts);
  const from = state.playhead < parts[index].end ? state.playhead : parts[index].start;
  playSpan(from, parts[index].end, parts[(index + 1) % parts.length].start);
}

export function playAround() {
  const clip = currentClip(), parts = partsOf(clip);
  playSpan(Math.max(0, parts[0].start - AROUND_SECONDS), Math.min(clip.sourceEnd, parts.at(-1).end + AROUND_SECONDS));
}

// Play another clip than the one that is shown.
export const playSample = (id) => start({ clip: id }, 0, { sample: id, rest: state.playhead });

export function pauseAt(time = playTime()) {
  stop();
  state.playhead = time;
  render();
}

export const playOrPause = () => (playing ? pauseAt() : play());
audio.onended = () => playing && pauseAt(playing.rest);
