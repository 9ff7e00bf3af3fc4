// Requests to the review's server.

const token = new URLSearchParams(location.search).get("token");
const SILENT = "The server does not answer. If it has ended, start `audionorm review` again, and open the address that it prints.";
const RESTARTED = "The review was started again. Open the address that it printed.";

export const address = (name, query = {}) => `/${name}?${new URLSearchParams({ ...query, token })}`;

// The answer, as JSON or as bytes. An error has the answer's `status`, if there was an answer.
export async function ask(name, query = {}, { body, seconds = 30 } = {}) {
  const options = { credentials: "omit", signal: seconds ? AbortSignal.timeout(1000 * seconds) : null };
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  let response, content;
  try {
    response = await fetch(address(name, query), options);
    content = await response.arrayBuffer();
  } catch {
    throw new Error(SILENT);
  }
  const text = () => new TextDecoder().decode(content);
  if (!response.ok) throw Object.assign(new Error(response.status === 403 ? RESTARTED : text()), { status: response.status });
  return response.headers.get("content-type") === "application/json" ? JSON.parse(text()) : new Uint8Array(content);
}

// Make a task that runs once at a time. All calls that come meanwhile share one more run, and wait for that.
export function oneAtATime(task) {
  let last = Promise.resolve(), next = null;
  function run() {
    next = null;
    return task();
  }
  return () => (last = next ??= last.then(run, run));
}
