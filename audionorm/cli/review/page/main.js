// Start the page where the review was left.

import "./editor.js";
import "./keys.js";
import "./list.js";
import "./status.js";
import "./voices.js";
import "./waveform.js";

import { $ } from "./dom.js";
import { select, view, watch } from "./navigation.js";
import { send } from "./queue.js";
import { ask } from "./server.js";
import { state } from "./state.js";

const overview = await ask("overview"), { place, progress } = overview;
Object.assign(state, { overview, progress });
for (const name of Object.keys(view)) view[name] = place[name] ?? "";
send();
await select({}, { clip: place.clip, index: Number(place.index) || 0 });
$("page").hidden = false;
watch();
