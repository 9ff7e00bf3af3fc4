// The review. parts.js comes before it. Keys never wait for the server: saves follow in order.

// A value that outlives a reload. Where the browser forbids that, it lasts as long as the page.
function stored(key, kind = "localStorage") {
  let fallback = null;
  return {
    get() {
      try { return fallback ?? JSON.parse(window[kind].getItem(key)); } catch { return fallback; }
    },
    set(value) {
      try { window[kind].setItem(key, JSON.stringify(value)); } catch { fallback = value; }
    },
  };
}

const PAGE_ROWS = 10, AHEAD = 60, BINS = 256;
const CONTROLS = ["filter", "speaker", "split", "flag", "source", "status", "sort"];
const BOXES = { text: $("text"), speaker: $("voice") };
const token = new URLSearchParams(location.search).get("token");
// What was typed and is not saved yet, by clip: `labels`, what they were before, and whether a save `failed`.
const drafts = stored("audionorm drafts"), undos = stored("audionorm undo", "sessionStorage");
let order = [], cursor = 0, rows = new Map(), version = data.version, shown = null;
let saving = Promise.resolve(), unsaved = 0, queries = 0, keeping = 0;

const address = (name, query = {}) => `/${name}?${new URLSearchParams({ ...query, token })}`;
const current = () => rows.get(order[cursor]);
const placeOf = (row) => (row.source || row.id) + (row.start ? ` at ${clock(row.start)}` : "");
const wordsOf = (row) => row.text ?? row.caption ?? row.labels.join(", ");
const view = () => Object.fromEntries(CONTROLS.map((id) => [id, $(id).value]));

async function ask(name, query, body) {
  const options = body ? { method: "POST", body: JSON.stringify(body), keepalive: name === "place" } : {};
  const response = await fetch(address(name, query), options).catch(() => {
    throw new Error("The server does not answer. Start `audionorm review` again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return name === "spectrogram" ? new Uint8Array(await response.arrayBuffer()) : response.json();
}

const fail = (error) => unsaved || Object.keys(drafts.get() ?? {}).length || say("failure", error.message);

function setDraft(id, draft) {
  const all = { ...drafts.get() };
  if (draft) all[id] = draft; else delete all[id];
  drafts.set(all);
}

function showProgress(progress) {
  $("reviewed").textContent = `${number(progress.reviewed)} of ${number(progress.clips)} reviewed`;
  Object.assign($("progress"), { max: progress.clips || 1, value: progress.reviewed });
  $("apply").textContent = progress.unapplied ? `Apply ${count(progress.unapplied, "change")}` : "Apply changes";
  $("apply").classList.toggle("main", progress.unapplied > 0);
}

function showOverview(overview, result = overview) {
  document.title = `${overview.title} · audionorm review`;
  $("title").textContent = overview.title;
  $("verdict").textContent = result.verdict;
  $("verdict").className = result.verdict.startsWith("Fit") ? "fit" : "error";
  const errors = result.errors.map(({ path, message, fix }) => make("li", "error", `${path}: ${message} ${fix}`));
  $("remarks").replaceChildren(...errors, ...(result.notes ?? []).map((note) => make("li", "", note)));
  $("remarks").hidden = !$("remarks").children.length;
  showFilters(overview.choices, () => select());
  $("voices").replaceChildren(...overview.choices.speaker.slice(0, 1000).map((name) => new Option(name)));
  const sort = $("sort").value;
  $("sort").replaceChildren(new Option("Most doubtful first", ""), new Option("By source and time", "source"),
    ...overview.measures.flatMap((name) => [new Option(`Lowest ${name}`, name), new Option(`Highest ${name}`, `-${name}`)]));
  $("sort").value = sort;
  showProgress(overview);
}

// Ask which clips pass the filters, and go to the given one, or else to about the same place.
async function select(clip = "", otherwise = 0) {
  const query = ++queries;
  try {
    await saving;
    const answer = await ask("order", { ...view(), clip });
    const index = answer.order.indexOf(answer.at);
    const next = index < 0 ? Math.max(0, Math.min(otherwise, answer.order.length - 1)) : index;
    const known = answer.version === version ? rows : new Map();
    await load(answer.order, next, known, answer.version);
    if (query !== queries) return;
    [order, cursor, rows, version] = [answer.order, next, known, answer.version];
    showProgress(answer);
    show();
  } catch (error) { fail(error); }
}

// Have the rows around a position at hand.
async function load(positions = order, middle = cursor, known = rows, ofVersion = version) {
  const near = (reach) => positions.slice(Math.max(0, middle - reach), middle + reach).filter((rowNumber) => !known.has(rowNumber));
  if (!near(AHEAD / 2).length) return;
  const wanted = near(AHEAD), answer = await ask("rows", { at: wanted, version: ofVersion });
  if (!answer) return select(shown?.id, cursor); // A run has changed the output.
  answer.forEach((row, index) => known.has(wanted[index]) || known.set(wanted[index], row));
}

function showList() {
  const first = cursor - (cursor % PAGE_ROWS), typed = drafts.get() ?? {};
  $("position").textContent = order.length ? `Clip ${number(cursor + 1)} of ${number(order.length)}` : "No clip matches.";
  $("list").replaceChildren(...order.slice(first, first + PAGE_ROWS).flatMap((position, index) => {
    const row = rows.get(position);
    if (!row) return [];
    const [style, mark] = typed[row.id] ? ["warning", "…"] : row.drop ? ["error", "✕"] : ["fit", row.reviewed ? "✓" : ""];
    const item = make("li", "", make("span", style, mark), make("span", row.drop ? "dropped" : "", wordsOf(row) || placeOf(row)),
      make("span", "number muted", `${row.duration.toFixed(1)} s`),
      make("span", "muted", make("span", "warning", row.flags.map((flag) => `${flag} `).join("")), [row.speaker, wordsOf(row) && placeOf(row)].filter(Boolean).join(" · ")));
    if (first + index === cursor) item.ariaCurrent = "true";
    item.onclick = () => go(first + index);
    return [item];
  }));
  $("clear").hidden = !CONTROLS.slice(0, -1).some((id) => $(id).value);
  $("previous").disabled = first === 0;
  $("next").disabled = first + PAGE_ROWS >= order.length;
  $("undo").disabled = !undos.get()?.length;
}

const changedSince = (draft, row) => Object.keys(draft?.labels ?? {}).find((name) => draft.was[name] !== row[name] && draft.labels[name] !== row[name]);

function showLabels(row) {
  const draft = drafts.get()?.[row.id];
  for (const [name, box] of Object.entries(BOXES)) {
    const value = (draft && name in draft.labels ? draft.labels : row)[name] ?? "";
    if (box.value !== value && document.activeElement !== box) box.value = value;
    box.disabled = row.held;
  }
  $("text").placeholder = row.held ? "This clip is out of the set. Keep it and apply, to see its text again." : "No text yet";
  [$("state").className, $("state").textContent] = draft ? ["warning", "Not saved yet"]
    : row.drop ? ["error", "Dropped"] : row.reviewed ? ["fit", "Reviewed"] : ["muted", "Not reviewed"];
  const other = changedSince(draft, row);
  say("conflict", other && `Its ${other} was changed elsewhere, to “${row[other] ?? ""}”. Enter saves yours in its place. Esc keeps that.`);
  $("drop").replaceChildren(row.drop ? "Keep " : "Drop ", make("kbd", "", "D"));
}

function show() {
  const row = current(), isOther = row !== shown;
  showList();
  $("editor").hidden = !row;
  if (isOther) $("player").pause();
  if (isOther && Object.values(BOXES).includes(document.activeElement)) document.activeElement.blur();
  if (!(shown = row)) return;
  showLabels(row);
  if (!isOther) return;
  $("name").textContent = row.source || row.id;
  const scores = Object.entries(row.scores).map(([name, score]) => `${name} ${+score.toFixed(2)}`);
  const levels = row.held ? [] : [row.split, `peak ${row.peak_db.toFixed(1)} dB`, `RMS ${row.rms_db.toFixed(1)} dB`];
  const origin = row.text_source === "recognized" ? ["text by a model"] : [];
  $("facts").textContent = [`${row.duration.toFixed(2)} s from ${clock(row.start)}`, ...levels, ...scores, ...origin].join(" · ");
  $("flags").textContent = row.flags.join(", ");
  const remedy = row.text ? "correct or accept it" : "type its text";
  say("doubts", row.doubts.length ? `It waits outside the lists until you ${remedy}: it ${row.doubts.join(", and ")}.` : "");
  const events = row.events.map(({ label, start, end }) => `${label} (${start.toFixed(2)} to ${end.toFixed(2)} s)`);
  const sounds = { Labels: row.labels.join(", "), Caption: row.caption, Events: events.join(", ") };
  say("sounds", Object.entries(sounds).filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`).join("\n"));
  $("heard").hidden = $("cursor").hidden = true;
  drawWaveform([]);
  showDetails(row).catch(fail);
  clearTimeout(keeping);
  keeping = setTimeout(keepPlace, 200);
}

const keepPlace = () => ask("place", {}, { ...view(), clip: shown?.id ?? "", at: `${cursor}` }).catch(() => {});

async function showDetails(row) {
  const changes = row.changes, details = await ask("clip", { clip: row.id });
  if (row !== shown) return;
  // Another tab may have changed it. What is being typed or saved here is left alone.
  if (!unsaved && changes === row.changes && !Object.values(BOXES).includes(document.activeElement) && !drafts.get()?.[row.id]) {
    Object.assign(row, details.row);
    show();
  }
  drawWaveform(details.waveform);
  $("context").disabled = !details.hasSource;
  $("context").title = details.hasSource ? "With a second of its source on each side" : "Its source cannot be opened from here";
  $("heard").hidden = !details.heard;
  const tags = { same: "span", heard: "ins", text: "del" };
  $("heard").replaceChildren(make("span", "muted", "Heard: "), ...(details.heard ?? []).map(([kind, words]) => make("span", "", make(tags[kind], "", words.trimEnd()), words.slice(words.trimEnd().length))));
  if (!$("spectrogram").hidden) await drawSpectrogram(row);
}

function drawWaveform(columns) {
  const canvas = $("waveform"), middle = canvas.height / 2;
  canvas.width = columns.length || 1;
  const pen = canvas.getContext("2d"), scale = (0.95 * middle) / Math.max(0.01, ...columns.flat().map(Math.abs));
  pen.fillStyle = getComputedStyle(canvas).color;
  columns.forEach(([low, high], x) => pen.fillRect(x, middle - high * scale, 1, Math.max(1, (high - low) * scale)));
}

async function drawSpectrogram(row) {
  const levels = await ask("spectrogram", { clip: row.id }), width = levels.length / BINS;
  if (row !== shown) return;
  const image = new ImageData(width, BINS);
  levels.forEach((level, index) => {
    const pixel = (BINS - 1 - (index % BINS)) * width + Math.floor(index / BINS);
    image.data.set([1.5 * level, 2.2 * level - 280, level < 110 ? 20 + level : 205 - 0.7 * level, 255], 4 * pixel);
  });
  $("spectrogram").width = width;
  $("spectrogram").getContext("2d").putImageData(image, 0, 0);
}

function play(name = "audio", from = 0) {
  const player = $("player"), row = shown;
  if (!row) return;
  player.src = address(name, { clip: row.id });
  player.currentTime = from;
  const lead = name === "context" ? Math.min(1, row.start) : 0, source = player.src;
  const follow = () => {
    if (row !== shown || player.src !== source) return;
    $("cursor").hidden = player.paused;
    $("cursor").style.left = `${(100 * (player.currentTime - lead)) / row.duration}%`;
    if (!player.paused) requestAnimationFrame(follow);
  };
  player.play().then(follow, (error) => error.name === "NotSupportedError" && fail(new Error("The audio cannot be played.")));
}

function go(next, isHeard = true) {
  saveTyped();
  if (next < 0 || next >= order.length) return show();
  cursor = next;
  show();
  if (isHeard && $("autoplay").checked) play();
  load().then(show, fail);
}

// The labels in the boxes that differ from the clip's. A box cannot hold every kind of line break.
function typedLabels() {
  const plain = (value) => (value ?? "").replace(/\r\n?/g, "\n").trim() || null;
  return Object.fromEntries(Object.entries(BOXES).map(([name, box]) => [name, plain(box.value)])
    .filter(([name, value]) => shown && value !== plain(shown[name])));
}

function save(row, labels, reviewed, isUndo = false) {
  const was = Object.fromEntries(Object.keys(labels).map((name) => [name, row[name]]));
  const undo = { clip: row.id, labels: was, reviewed: row.reviewed };
  if (!isUndo) undos.set([...(undos.get() ?? []).slice(-500), undo]);
  Object.assign(row, labels, { reviewed, changes: (row.changes ?? 0) + 1 });
  const typed = Object.fromEntries(Object.entries(labels).filter(([name]) => name in BOXES && !isUndo));
  unsaved += 1;
  saving = saving.then(() => ask("save", {}, { clip: row.id, labels, was, reviewed, is_undo: isUndo })).then((answer) => {
    if (JSON.stringify(drafts.get()?.[row.id]?.labels) === JSON.stringify(typed)) setDraft(row.id, null);
    if ($("failure").dataset.clip === row.id || !$("failure").dataset.clip) showFailure();
    showProgress(answer);
  }, async (error) => {
    const fresh = await ask("clip", { clip: row.id }).catch(() => null);
    Object.assign(row, was, { reviewed: undo.reviewed }, fresh?.row);
    const isRetyped = row === shown && Object.values(BOXES).includes(document.activeElement);
    if (Object.keys(typed).length && !isRetyped) setDraft(row.id, { labels: typed, was, failed: true });
    undos.set((undos.get() ?? []).filter((entry) => JSON.stringify(entry) !== JSON.stringify(undo)));
    showFailure(row, `Not saved: ${placeOf(row)}. ${error.message}`);
    const position = order.findIndex((rowNumber) => rows.get(rowNumber) === row);
    if (position >= 0 && !Object.keys(typedLabels()).length) cursor = position;
  }).then(() => {
    unsaved -= 1;
    show();
  });
}

function showFailure(row, message) {
  $("failure").dataset.clip = row?.id ?? "";
  say("failure", message);
}

// A text that was refused, or that would replace another tab's, is saved only by accepting it.
function saveTyped(more = {}) {
  const draft = drafts.get()?.[shown?.id], waits = draft && (draft.failed || changedSince(draft, shown));
  const labels = { ...(waits ? {} : typedLabels()), ...more };
  if (Object.keys(labels).length) save(shown, labels, true);
}

function accept() {
  const labels = typedLabels();
  if (shown && !Object.keys(labels).length && !unsaved) setDraft(shown.id, null);
  const accepted = shown?.doubts.length && !shown.accepted && !shown.drop ? { accepted: true } : {};
  if (shown && (Object.keys({ ...labels, ...accepted }).length || !shown.reviewed)) save(shown, { ...labels, ...accepted }, true);
  document.activeElement.blur();
  go(cursor + 1);
}

function discard() {
  if (!shown) return;
  setDraft(shown.id, null);
  for (const [name, box] of Object.entries(BOXES)) box.value = shown[name] ?? "";
  document.activeElement.blur();
  showFailure();
  show();
}

function clearFilters() {
  for (const id of CONTROLS.slice(0, -1)) $(id).value = "";
}

function drop() {
  if (!shown) return;
  saveTyped({ drop: !shown.drop });
  shown.drop ? go(cursor + 1) : show();
}

async function undo() {
  saveTyped();
  const stack = undos.get() ?? [], last = stack.pop();
  if (!last) return;
  undos.set(stack);
  const find = () => order.findIndex((rowNumber) => rows.get(rowNumber)?.id === last.clip);
  if (find() < 0) {
    clearFilters();
    await select(last.clip, cursor);
  }
  if (find() < 0) return;
  cursor = find();
  save(current(), last.labels, last.reviewed, true);
  show();
}

async function apply() {
  saveTyped();
  $("apply").disabled = true;
  await saving;
  $("verdict").className = "muted";
  $("verdict").textContent = "Applying your changes…";
  try {
    const result = await ask("apply", {}, {});
    undos.set([]);
    showOverview(await ask("overview"), result);
    await select(shown?.id, cursor);
  } catch (error) {
    $("verdict").className = "error";
    $("verdict").textContent = `Not applied. ${error.message}`;
  }
  $("apply").disabled = false;
}

function edit(box) {
  box.focus();
  box.setSelectionRange(box === $("text") ? box.value.length : 0, box.value.length);
}

function toggleSpectrogram() {
  $("spectrogram").hidden = !$("spectrogram").hidden;
  $("spectrum").ariaPressed = `${!$("spectrogram").hidden}`;
  if (shown && !$("spectrogram").hidden) drawSpectrogram(shown).catch(fail);
}

const playOrStop = () => ($("player").paused ? play() : $("player").pause());
const KEYS = {
  j: () => go(cursor + 1), arrowdown: () => go(cursor + 1), k: () => go(cursor - 1), arrowup: () => go(cursor - 1),
  pagedown: () => $("next").click(), pageup: () => $("previous").click(),
  " ": playOrStop, c: () => $("context").click(), s: toggleSpectrogram, e: () => edit($("text")), n: () => edit($("voice")),
  enter: accept, escape: discard, d: drop, u: undo, "/": () => $("filter").focus(),
};

function keyInABox(event) {
  if (event.key === "Enter") return event.ctrlKey || event.metaKey ? playOrStop : accept;
  return event.key === "Escape" ? discard : null;
}

function actionOf(event) {
  // While an input method composes, Enter and Esc are its own. Safari says so only by the code 229.
  if (event.isComposing || event.keyCode === 229 || event.altKey) return null;
  if (Object.values(BOXES).includes(event.target)) return keyInABox(event);
  if (event.target.closest("#filters")) return ["Enter", "Escape"].includes(event.key) ? () => event.target.blur() : null;
  if (event.target.matches("button, input") && ["Enter", " "].includes(event.key)) return null;
  // On a keyboard that has no Latin letters, a key counts by its place.
  const key = /^[ -~]/.test(event.key) ? event.key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
  if (event.ctrlKey || event.metaKey) return key === "z" ? undo : null;
  return event.repeat && ["enter", "d", "u"].includes(key) ? null : KEYS[key];
}

document.onkeydown = (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
};
// A button that was clicked gives the keys back.
document.onclick = (event) => event.detail && event.target.closest("button, #autoplay")?.blur();
for (const box of Object.values(BOXES)) {
  box.oninput = () => {
    const labels = typedLabels();
    setDraft(shown.id, Object.keys(labels).length ? { labels, was: { text: shown.text, speaker: shown.speaker } } : null);
    showLabels(shown);
  };
  box.onchange = () => saveTyped();
}
for (const [id, action] of Object.entries({
  clear: () => { clearFilters(); select(shown?.id); },
  accept, drop, undo, apply, play: playOrStop, context: () => play("context"), spectrum: toggleSpectrogram,
  previous: () => go(cursor - (cursor % PAGE_ROWS) - PAGE_ROWS, false), next: () => go(cursor - (cursor % PAGE_ROWS) + PAGE_ROWS, false),
  name: () => { $("source").value = shown.source; $("sort").value = "source"; select(shown.id); },
  pictures: (event) => play("audio", (shown.duration * (event.clientX - $("pictures").getBoundingClientRect().left)) / $("pictures").clientWidth),
})) $(id).onclick = action;
$("status").onchange = $("sort").onchange = () => select();
window.onbeforeunload = (event) => { if (unsaved) event.preventDefault(); };
window.onpagehide = keepPlace;

showOverview(data);
for (const id of CONTROLS) {
  $(id).value = data.place[id] ?? "";
  if ($(id).selectedIndex < 0) $(id).selectedIndex = 0;
}
select(data.place.clip, +data.place.at || 0);
