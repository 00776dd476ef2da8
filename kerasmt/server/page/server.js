// Calling the server, with its failures in plain words.

import { byId } from "./dom.js";

const STOPPED = "The server is not answering. It may have been stopped.";
const BUSY = "The server is busy. Try again in a moment.";
const NO_KEY = "This server needs an API key. Enter it at the top of the page.";

/** GET `path`, or POST `fields` to it. An error that `willPass` is worth another try. */
export async function call(path, fields, signal) {
  const request = { signal };
  if (fields) {
    if (!byId("key-field").hidden && !byId("key").value) throw new Error(NO_KEY);
    Object.assign(request, { method: "POST" }, encoded({ ...fields, api_key: byId("key").value }));
  }
  let response, answer;
  try {
    response = await fetch(path, request);
    answer = await response.json();
  } catch {
    throw Object.assign(new Error(STOPPED), { willPass: true });
  }
  if (response.status === 429) throw Object.assign(new Error(BUSY), { willPass: true });
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function encoded(fields) {
  if (!fields.file) {
    return { body: JSON.stringify(fields), headers: { "Content-Type": "application/json" } };
  }
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) body.append(name, name === "glossary" ? JSON.stringify(each) : each);
  }
  return { body };
}

/** Each call of the result aborts the signal of the last, so a late answer replaces no newer one. */
export function newestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** Call `action` after a while, unless `signal` is aborted by then. */
export function later(milliseconds, signal, action) {
  return setTimeout(() => signal.aborted || action(), milliseconds);
}
