// The list of a sentence's other translations.

import { byId, element } from "./dom.js";
import { call, newestOnly } from "./server.js";

const COUNT = 4;
const panel = byId("alternatives");
const begin = newestOnly();
let opened;

const note = (text) => element("p", {}, text);

export async function toggle(sentence) {
  const wasOpen = opened === sentence;
  close();
  if (wasOpen) return;
  const signal = begin();
  opened = sentence;
  sentence.node.ariaExpanded = "true";
  panel.replaceChildren(note("Looking for other translations…"));
  panel.style.top = `${sentence.node.offsetTop + sentence.node.offsetHeight}px`;
  panel.hidden = false;
  try {
    const { languages, glossary, source } = sentence;
    const fields = { ...languages, glossary, q: source, alternatives: COUNT };
    const answer = await call("translate", fields, signal);
    if (signal.aborted) return;
    const others = [answer.translatedText, ...answer.alternatives].filter((text) => text !== sentence.text);
    const heading = note(others.length ? "Other translations" : "The model has no other translation.");
    panel.replaceChildren(heading, ...others.map((text) => choice(sentence, text)));
    panel.scrollIntoView({ block: "nearest" });
    if (sentence.node.matches(":focus-visible")) panel.querySelector("button")?.focus();
  } catch (error) {
    if (!signal.aborted) panel.replaceChildren(note(error.message));
  }
}

function choice(sentence, text) {
  const onclick = () => {
    Object.assign(sentence, { text, words: undefined });
    sentence.node.textContent = text;
    close();
  };
  return element("button", { onclick, lang: sentence.languages.target, dir: "auto" }, text);
}

export function close() {
  begin();
  if (panel.contains(document.activeElement)) opened.node.focus();
  if (opened) opened.node.ariaExpanded = "false";
  opened = undefined;
  panel.hidden = true;
}

panel.onkeydown = (event) => {
  const next = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!next) return;
  event.preventDefault();
  event.target[next]?.focus();
};
document.addEventListener("keydown", (event) => event.key === "Escape" && close());
document.addEventListener("click", (event) => event.target.closest(".sentence, #alternatives") || close());
