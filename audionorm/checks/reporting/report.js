"use strict";
// A dataset's text goes into the page as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const time = (s) =>
  s >= 3600 ? `${(s / 3600).toFixed(2)} h` : s >= 60 ? `${(s / 60).toFixed(1)} min` : `${s.toFixed(1)} s`;
const clock = (s) => `${Math.floor(s / 60)}:${(Math.floor((s % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;
// A text as a search sees it: in one case, and one Unicode form.
const folded = (text) => text.normalize("NFKC").toUpperCase().normalize("NFKC");
const ANY_FLAG = "any flag";

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter((child) => child !== null));
  return element;
}

// Fill the exact filters with their choices.
function showFilters(choices) {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const options = (values) => [...values].sort(compare).slice(0, 20000).map((value) => new Option(value, value));
  for (const [id, all] of [["speaker", "All speakers"], ["split", "All splits"], ["flag", "Flagged or not"]]) {
    const any = id === "flag" ? [new Option("Any flag", ANY_FLAG)] : [];
    $(id).replaceChildren(new Option(all, ""), ...any, ...options(choices[id]));
    $(id).hidden = !choices[id].length;
    $(id).onchange = filterClips;
  }
  $("sources").replaceChildren(...(choices.source.length <= 1000 ? options(choices.source) : []));
  $("filter").oninput = $("source").oninput = filterClips;
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

// A fix has its commands between backticks.
const withCode = (fix) => fix.split(/`([^`]+)`/).map((part, index) => (index % 2 ? make("code", "", part) : part));

function showVerdict() {
  const tally = (severity) => sum(data.findings.filter((g) => g.items[0].severity === severity).map((g) => g.count));
  const seconds = sum(data.speakers.flatMap(([, splits]) => Object.values(splits)));
  const facts = [`${data.profile} profile`, count(data.clips, "clip"), time(seconds), data.rate && `${data.rate}\u00a0Hz`, data.format];
  const warnings = tally("warning") ? `, ${data.exitCode === 1 ? "and" : "with"} ${count(tally("warning"), "warning")}` : "";
  document.title = `${data.title} · audionorm`;
  $("title").textContent = data.title;
  $("subtitle").textContent = ["audionorm", ...facts.filter(Boolean)].join(" · ");
  const errors = tally("error") ? `: ${count(tally("error"), "error")}` : "";
  $("hint").hidden = !data.isOutput;
  $("verdict").className = data.exitCode ? "error" : "fit";
  $("verdict").textContent = data.verdict.replace(/\.$/, "") + errors + warnings;
  for (const [id, label, claims] of [["unchecked", "Not checked", data.notChecked], ["checked", "Checked", data.checked]]) {
    $(id).textContent = claims.length ? `${label}: ${claims.join("; ")}.` : "";
  }
}

function showFindings() {
  $("findings").hidden = !data.findings.length;
  for (const { count: total, items } of data.findings) {
    const [{ severity, code, fix }] = items;
    const rows = items.map((item) =>
      make("li", "", make("code", "", (item.path ?? "") + (item.line ? `, line ${item.line}` : "")), listenButton(item.clip),
        make("div", "", item.message), item.fix === fix ? null : make("div", "fix", ...withCode(item.fix))));
    if (total > items.length) rows.push(make("li", "muted", `and ${number(total - items.length)} more`));
    const where = (items[0].path ?? "").split(/[\\/]/).at(-1), others = total > 1 ? ` and ${number(total - 1)} more` : "";
    const heading = make("summary", "", make("strong", severity, `${severity}: ${code}`), " in ", make("code", "", where), `${others}. `, ...withCode(fix));
    const group = make("details", "", heading, make("ul", "", ...rows));
    group.open = severity === "error" && total <= 5;
    $("findings").append(group);
  }
  if (data.steps.length) $("findings").append(make("pre", "", data.steps.join("\n")));
}

// Each row is a label, its seconds by class, and perhaps its percent of the whole.
function showBars(id, rows) {
  const totals = rows.map(([, parts]) => sum(Object.values(parts)));
  const longest = Math.max(...totals), whole = sum(totals);
  $(id).hidden = !whole;
  const cells = rows.flatMap(([label, parts, percent], index) => [
    make("span", "", label),
    make("div", "bar", ...["kept", "rest", "train", "val", "test", "unlisted"].filter((kind) => parts[kind]).map((kind) =>
      Object.assign(styled(make("span", kind), { width: `${(100 * parts[kind]) / longest}%` }), { title: `${kind}: ${time(parts[kind])}` }))),
    make("span", "number", time(totals[index]) + (percent === undefined ? "" : ` · ${percent}%`)),
  ]);
  $(id).append(make("div", "scroll", make("div", "bars", ...cells)));
}

function showSpeakers() {
  showBars("speakers", data.speakers.map(([name, splits]) => [name || "no speaker", splits]));
  const legend = ["train", "val", "test", "unlisted"].flatMap((split) => {
    const seconds = sum(data.speakers.map(([, splits]) => splits[split] ?? 0));
    return seconds ? [make("span", split), `${split} ${time(seconds)}\u2003`] : [];
  });
  $("speakers").append(make("div", "legend muted", ...legend));
}

// `counts` are [value, clips] in order. The axis runs from `low` to `high`, in `bins` bars.
function showHistogram(id, counts, limits, [low, high], bins, unit) {
  $(id).hidden = !counts.length;
  const heights = new Array(bins).fill(0), width = (high - low) / bins;
  for (const [value, clips] of counts) heights[Math.min(bins - 1, Math.floor((value - low) / width + 1e-9))] += clips;
  const label = (value) => `${+value.toFixed(2)} ${unit}`, tallest = Math.max(...heights);
  const bars = heights.map((clips, index) =>
    Object.assign(styled(make("div", ""), { height: clips ? `max(2px, ${(100 * clips) / tallest}%)` : 0 }),
      { title: `${label(low + index * width)} to ${label(low + (index + 1) * width)}: ${count(clips, "clip")}` }));
  const lines = limits.map((limit) => {
    const share = (100 * (limit - low)) / (high - low), text = `limit ${label(limit)}`;
    return share < 50 ? styled(make("span", "limit", text), { left: `${share}%` })
      : styled(make("span", "limit right", text), { right: `${100 - share}%` });
  });
  const ticks = [low, (low + high) / 2, high].map((value) => make("span", "", label(value)));
  $(id).append(make("div", "histogram", ...bars, ...lines), make("div", "axis muted", ...ticks));
}

function showHistograms() {
  const durations = data.durations.map(([hundredths, clips]) => [hundredths / 100, clips]);
  const longest = Math.max(durations.at(-1)?.[0] ?? 1, ...data.durationLimits);
  showHistogram("durations", durations, data.durationLimits, [0, Math.floor(longest / 2 + 1) * 2], 40, "s");
  const low = Math.floor(Math.min(data.levels[0]?.[0] ?? 0, ...data.levelLimits, -30) / 10 - 0.1) * 10;
  const high = Math.max(0, data.levels.at(-1)?.[0] ?? 0);
  showHistogram("levels", data.levels, data.levelLimits, [low, high], Math.min(140, high - low), "dB");
}

function showTable(id, columns, rows, total = rows.length) {
  $(id).hidden = !rows.length;
  const line = (tag, cells) => make("tr", "", ...cells.map((cell, index) => make(tag, columns[index][1], cell ?? "")));
  const table = make("table", "", line("th", columns.map(([name]) => name)), ...rows.map((row) => line("td", row)));
  $(id).append(make("div", "scroll", table));
  if (total > rows.length) $(id).append(make("p", "muted", `${number(total - rows.length)} more are left out here.`));
}

const PAGE_ROWS = 100;
const clips = data.table.map(([id, address, seconds, peak, speaker, split, flags, text, source, rms, start, labels, caption, events, position]) =>
  ({ position, id, address, seconds, peak, speaker, split, flags, text, source, rms, start, caption, name: source || id, labels: labels.join(", "),
    events: events.map((event) => `${event.label} ${event.start.toFixed(2)}–${event.end.toFixed(2)}`).join(", ") }));
const columns = [
  ["name", "Clip", "long", (clip) => [clip.name, clip.source ? make("div", "muted id", clip.id) : null]],
  ["seconds", "Seconds", "number", (clip) => [clip.seconds.toFixed(2)]],
  ["start", "Start", "number", (clip) => [clock(clip.start)]],
  ["peak", "Peak dB", "number", (clip) => [clip.peak?.toFixed(1) ?? ""]],
  ["rms", "RMS dB", "number", (clip) => [clip.rms.toFixed(1)]],
  ["speaker", "Speaker", ""], ["split", "Split", ""], ["flags", "Flags", "flag", (clip) => [clip.flags.join(" ")]], ["text", "Text", "long"],
  ["labels", "Labels", "long"], ["caption", "Caption", "long"], ["events", "Events", "long"],
].filter(([key]) => clips.some((clip) => key === "start" ? clip.start : clip[key] !== null && clip[key].length !== 0));
let shown = clips, page = 0, playing = null;

// Show a finding's clip among those of its source, and play it.
function listenButton(position) {
  const clip = position === null ? null : clips.find((other) => other.position === position);
  if (!clip) return null;
  const link = make("button", "link", "Listen");
  link.onclick = () => {
    for (const id of ["speaker", "split", "flag", "filter"]) $(id).value = "";
    $("source").value = clip.name;
    filterClips();
    const index = shown.indexOf(clip);
    page = Math.floor(index / PAGE_ROWS);
    drawClips();
    const button = $("table").tBodies[0].rows[index % PAGE_ROWS].querySelector(".play");
    $("clips").scrollIntoView();
    button.focus();
    button.click();
  };
  return make("span", "", " ", link);
}

function stop(label = "Play") {
  $("player").pause();
  if (playing) playing.textContent = label;
  playing = null;
}

function playButton(clip) {
  const button = make("button", "play", "Play");
  button.onclick = () => {
    const again = playing === button;
    stop();
    if (again) return;
    playing = button;
    button.textContent = "Stop";
    $("unplayable").hidden = true;
    $("player").src = clip.address;
    $("player").play().catch(() => {
      if (playing !== button) return;
      stop("Error");
      const format = clip.address.split(".").at(-1);
      const why = /^(wav|flac|mp3)$/i.test(format) ? "Keep the report where it was among the audio files. If it is there, this browser cannot play its encoding."
        : `This browser may not play .${format} files. If it does, the file is no longer where the report expects it.`;
      $("unplayable").textContent = `${clip.name} cannot be played. ${clip.address ? why : "It lies in an archive, at a URL or on another drive."}`;
      $("unplayable").hidden = false;
      $("unplayable").scrollIntoView({ block: "nearest" });
    });
  };
  return button;
}

function drawClips() {
  stop();
  const first = page * PAGE_ROWS, rows = shown.slice(first, first + PAGE_ROWS);
  $("table").tBodies[0].replaceChildren(...rows.map((clip) =>
    make("tr", "", make("td", "", playButton(clip)),
      ...columns.map(([key, label, style, cell]) => {
        const element = make("td", style, ...(cell ? cell(clip) : [clip[key] ?? ""]));
        element.dataset.label = label; // A narrow screen shows it in the cell.
        element.normalize();
        return element;
      }))));
  $("position").textContent = rows.length ? `${number(first + 1)} to ${number(first + rows.length)} of ${number(shown.length)}` : "No clip matches.";
  $("previous").disabled = page === 0;
  $("next").disabled = first + PAGE_ROWS >= shown.length;
}

function filterClips() {
  const words = folded($("filter").value).split(/\s+/).filter(Boolean);
  const fits = (clip) => {
    clip.words ??= folded([clip.id, clip.source, clip.speaker, clip.text, clip.labels, clip.caption, clip.events].join(" "));
    return words.every((word) => clip.words.includes(word));
  };
  const [speaker, split, flag, source] = ["speaker", "split", "flag", "source"].map((id) => $(id).value);
  shown = clips.filter((clip) => (!speaker || clip.speaker === speaker) && (!split || clip.split === split)
    && (!flag || (flag === ANY_FLAG ? clip.flags.length : clip.flags.includes(flag)))
    && (!source || clip.name.normalize() === source.normalize()) && (!words.length || fits(clip)));
  page = 0;
  drawClips();
}

function sortingHeader([key, label, style]) {
  const header = make("th", style, make("button", "", label));
  header.onclick = () => {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.children) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    clips.sort((a, b) => sign * (style === "number" ? a[key] - b[key] : compare(`${a[key] ?? ""}`, `${b[key] ?? ""}`)));
    filterClips();
  };
  return header;
}

function showClips() {
  $("clips").hidden = !clips.length;
  const group = data.speakers.length > 1 ? "speaker" : data.classes.length > 1 ? "class" : null;
  const share = group ? `Each ${group} has an equal share of it, or all its clips. ` : "";
  $("omitted").textContent = data.clips === clips.length ? "Flagged clips come first."
    : `The table holds ${number(clips.length)} clips, flagged ones first, and leaves out ${number(data.clips - clips.length)}. `
      + `${share}A search finds only these, and the charts count all.`;
  $("table").tHead.rows[0].append(make("th", ""), ...columns.map(sortingHeader));
  const distinct = (of) => [...new Set(clips.flatMap(of))].filter(Boolean);
  showFilters({
    speaker: distinct((clip) => clip.speaker), split: distinct((clip) => clip.split),
    flag: distinct((clip) => clip.flags), source: distinct((clip) => clip.name),
  });
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    $(id).onclick = () => { page += step; drawClips(); $("clips").scrollIntoView(); };
  }
  window.onpageshow = filterClips;
  $("player").onended = () => stop();
  drawClips();
}

showVerdict();
showFindings();
showBars("hours", (data.hours ?? []).map(([reason, seconds, percent]) => [reason, { [reason === "kept" ? "kept" : "rest"]: seconds }, percent]));
showSpeakers();
showBars("classes", data.classes);
showHistograms();
showTable("formats", [["Codec", ""], ["Hz", "number"], ["Channels", "number"], ["Files", "number"], ["Audio", "number"]],
  data.formats.map(([codec, rate, channels, files, seconds]) => [codec, rate, channels, number(files), time(seconds)]));
showTable("problems", [["File", "long"], ["Reason", "long"]],
  data.problems.map(([name, status, reason, message]) => [name, [status, reason, message].filter(Boolean).join(": ")]), data.problemCount);
showClips();
