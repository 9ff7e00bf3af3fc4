// Where the browser keeps unsaved edits.
//
// They are cookies, because localStorage belongs to one port, and the review may come back on another.
// Their path is the page's, which only this output has, so no other page or server is given them.
// Each edit has cookies of its own, so tabs do not overwrite each other's.
// A browser takes only so many cookies. The rest wait in localStorage, or else in memory, and move up later.

const PATH = location.pathname;
const COOKIE_LENGTH = 3800, MOST_COOKIES = 100, MOST_LENGTH = 120_000, YEAR = 365 * 24 * 3600;
const inMemory = new Map();

const encode = (edit) => btoa(Array.from(new TextEncoder().encode(JSON.stringify(edit)), (byte) => String.fromCharCode(byte)).join(""));
const decode = (text) => JSON.parse(new TextDecoder().decode(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))));

// What a function returns, or else nothing: the browser may forbid storage, and another tab may be writing.
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function setCookie(name, value) {
  document.cookie = `${name}=${value}; path=${PATH}; max-age=${value ? YEAR : 0}; samesite=strict`;
}

// The pieces of each edit, by its id.
function cookies() {
  const pieces = new Map();
  for (const [, id, index, piece] of document.cookie.matchAll(/(?:^|; )edit-(\w+)-(\d+)=([^;]*)/g)) {
    if (!pieces.has(id)) pieces.set(id, []);
    pieces.get(id)[index] = piece;
  }
  return pieces;
}

function putInCookies(id, text) {
  const pieces = text.match(new RegExp(`.{1,${COOKIE_LENGTH}}`, "g")), stored = cookies();
  const before = stored.get(id) ?? [];
  stored.set(id, pieces);
  const all = [...stored.values()].flat(), fits = all.length <= MOST_COOKIES && all.join("").length <= MOST_LENGTH;
  for (let index = 0; index < Math.max(before.length, pieces.length); index++) {
    setCookie(`edit-${id}-${index}`, (fits && pieces[index]) || "");
  }
  return fits && cookies().get(id)?.join("") === text;
}

function overflow() {
  const entries = attempt(() => Object.entries(localStorage)) ?? [];
  const ours = entries.filter(([key]) => key.startsWith(`${PATH}/`));
  return new Map([...ours.map(([key, text]) => [key.slice(PATH.length + 1), text]), ...inMemory]);
}

function removeOverflow(id) {
  inMemory.delete(id);
  attempt(() => localStorage.removeItem(`${PATH}/${id}`));
}

export function put(edit) {
  const text = encode(edit);
  removeOverflow(edit.id);
  if (putInCookies(edit.id, text)) return;
  try {
    localStorage.setItem(`${PATH}/${edit.id}`, text);
  } catch {
    inMemory.set(edit.id, text);
  }
}

export function remove(id) {
  removeOverflow(id);
  cookies().get(id)?.forEach((_, index) => setCookie(`edit-${id}-${index}`, ""));
}

// The edits of all tabs, oldest first.
export function all() {
  for (const [id, text] of [...overflow()].sort()) {
    if (!putInCookies(id, text)) break;
    removeOverflow(id);
  }
  const texts = new Map([...[...cookies()].map(([id, pieces]) => [id, pieces.join("")]), ...overflow()]);
  return [...texts].sort().map(([, text]) => attempt(() => decode(text))).filter(Boolean);
}

// How many edits a review on another port would not find at once.
export const countOverflow = () => overflow().size;
