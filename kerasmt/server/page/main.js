// Translating as the user types.

import { byId, tell } from "./dom.js";
import * as files from "./files.js";
import * as glossary from "./glossary.js";
import * as languages from "./languages.js";
import { call, later, newestOnly } from "./server.js";
import * as translation from "./translation.js";

const SLOW_MILLISECONDS = 1000;
const RETRY_MILLISECONDS = 3000;
const [source, status] = [byId("source"), byId("status")];
const begin = newestOnly();
let settings;

function changed() {
  const signal = begin();
  translation.markStale();
  if (settings) later(settings.frontendTimeout, signal, () => translate(signal));
}

async function translate(signal) {
  const [q, limit] = [source.value, settings.charLimit.toLocaleString("en")];
  const characters = [...q].length;
  byId("count").textContent = q && `${characters.toLocaleString("en")} of ${limit} characters`;
  const slow = later(SLOW_MILLISECONDS, signal, () => tell(status, "Still translating…"));
  try {
    if (characters > settings.charLimit) {
      throw new Error(`The text passes the limit of ${limit} characters. Translate it as a file.`);
    }
    const asked = { q, ...languages.chosen(), glossary: glossary.terms(), details: true };
    const answer = q.trim() ? await call("translate", asked, signal) : undefined;
    if (signal.aborted) return;
    if (answer) translation.show(asked, answer);
    else translation.clear();
    languages.showDetected(answer?.detectedLanguage?.language);
    tell(status, "");
  } catch (error) {
    if (signal.aborted) return;
    translation.clear(); // or it would pass for a translation of the new text
    tell(status, error.message, true);
    if (error.willPass) later(RETRY_MILLISECONDS, signal, () => translate(signal));
  } finally {
    clearTimeout(slow);
  }
}

function swap() {
  languages.swap();
  glossary.reverse();
  if (!byId("translation").matches(".stale") && translation.text()) source.value = translation.text();
  changed();
}

async function copy({ target: button }) {
  try {
    await navigator.clipboard.writeText(translation.text());
  } catch { // which a page has only on loopback or over HTTPS
    getSelection().selectAllChildren(byId("translation"));
    if (!document.execCommand("copy")) return tell(status, "The translation is selected. Copy it by hand.");
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

async function start() {
  try {
    const [found, served] = await Promise.all([call("frontend/settings"), call("languages")]);
    settings = found;
    languages.offer(served, settings.language);
    files.accept(settings);
    byId("key-field").hidden = !settings.keyRequired;
    changed();
  } catch (error) {
    tell(status, error.message, true);
    setTimeout(start, RETRY_MILLISECONDS);
  }
}

source.oninput = byId("glossary").oninput = byId("key").oninput = changed;
byId("from").onchange = byId("into").onchange = () => {
  languages.choose(byId("from").value, byId("into").value);
  changed();
};
byId("swap").onclick = swap;
byId("copy").onclick = copy;
start();
