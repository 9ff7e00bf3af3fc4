// The voices that the run has found: listening to them, naming them, and choosing which to keep.

import { $, button, count, fill, make, repeat, showValue, typedValue } from "./dom.js";
import { NO_FILTERS, select } from "./navigation.js";
import { pauseAt, playingSample, playSample } from "./player.js";
import { commitOpen, draft } from "./queue.js";
import { addView, shown, state } from "./state.js";

const length = (seconds) => (seconds < 60 ? `${Math.round(seconds)} s` : `${(seconds / 60).toFixed(1)} min`);
const voiceOf = (element) => shown(element.closest(".voice").dataset.voice);
let hasOpened = false;

function sampleButton(id, index) {
  return button(`▶ ${index + 1}`, () => (playingSample() === id ? pauseAt() : playSample(id)));
}

function showVoices() {
  const voices = state.overview.voices.map((id) => shown(id)).filter(Boolean), kept = voices.filter(({ keep }) => keep);
  $("voices").hidden = !voices.length;
  $("voices-title").textContent = `${count(voices.length, "voice")}: ${kept.length ? `${kept.length} kept` : "choose which to keep"}`;
  if (voices.length && !kept.length && !hasOpened) $("voices").open = hasOpened = true;
  repeat($("voice-list"), $("voice"), voices.length).forEach((element, index) => {
    const { id, name, keep, seconds, samples } = voices[index], box = element.querySelector(".voice-name");
    element.dataset.voice = box.placeholder = id;
    box.ariaLabel = `Name of ${id}`;
    showValue(box, name, { isSaved: !voices[index].isUnsaved });
    element.querySelector("[type=checkbox]").checked = keep;
    element.querySelector(".link").textContent = length(seconds);
    const buttons = element.querySelector(".samples");
    fill(buttons, samples, () => (samples.length ? samples.map(sampleButton) : [make("span", "muted", "No clip was cut from its speech")]));
    samples.forEach((sample, place) => Object.assign(buttons.children[place], {
      ariaPressed: String(playingSample() === sample),
      ariaLabel: `Play sample ${place + 1} of ${id}`,
    }));
  });
}

$("voice-list").addEventListener("input", ({ target }) => {
  const { id, name } = voiceOf(target);
  if (target.type !== "checkbox") return draft(id, { name: typedValue(target, name) });
  draft(id, { keep: target.checked });
  commitOpen();
});
$("voice-list").addEventListener("focusout", ({ target }) => target !== document.activeElement && commitOpen());
$("voice-list").addEventListener("click", ({ target }) => {
  if (target.matches(".link")) select({ ...NO_FILTERS, speaker: voiceOf(target).speaker });
});
addView(showVoices);
