// The right pane: a translation as sentences to point at and click, and the doubts about them.

import * as alternatives from "./alternatives.js";
import { byId, element, fill } from "./dom.js";
import * as origins from "./origins.js";

const pane = byId("translation");

export const text = () => pane.textContent;

/** Where each part stands in `whole`, in turn, or -1. */
function starts(whole, parts) {
  let position = 0;
  return parts.map((part) => {
    const start = whole.indexOf(part, position);
    if (start >= 0) position = start + part.length;
    return start;
  });
}

export function show(asked, answer) {
  const languages = { source: answer.detectedLanguage?.language ?? asked.source, target: asked.target };
  const sourceStarts = starts(asked.q, answer.sentences.map((each) => each.source));
  const sentences = answer.sentences.map((each, index) => (
    { ...each, sourceStart: sourceStarts[index], languages, glossary: asked.glossary }
  ));
  const places = starts(answer.translatedText, sentences.map((each) => each.text))
    .map((start, index) => [start, start + sentences[index].text.length]);
  fill(pane, answer.translatedText, places, (_, index) => sentenceNode(sentences[index]));
  pane.firstElementChild?.setAttribute("tabindex", 0);
  pane.lang = asked.target;
  pane.classList.remove("stale");
  byId("copy").disabled = !answer.translatedText;

  const told = new Set(sentences.flatMap((each) => each.warnings));
  byId("doubts").replaceChildren(
    ...sentences.flatMap((each) => each.warnings.map((warning) => doubt(warning, each.source))),
    ...answer.warnings.filter((warning) => !told.has(warning)).map((warning) => doubt(warning, "")),
  );
}

export const clear = () => show({ q: "" }, { translatedText: "", sentences: [], warnings: [] });

/** What is shown no longer translates what is typed. */
export function markStale() {
  pane.classList.add("stale");
  alternatives.close();
  origins.unpoint();
}

const capitalised = (warning) => warning[0].toUpperCase() + warning.slice(1);

export function doubt(warning, source) {
  return element("li", {}, capitalised(warning), element("span", { dir: "auto" }, source));
}

function sentenceNode(sentence) {
  const properties = { className: "sentence", role: "button", ariaExpanded: "false", tabIndex: -1 };
  const node = (sentence.node = element("span", properties, sentence.text));
  if (sentence.warnings.length) {
    node.classList.add("doubted");
    node.title = sentence.warnings.map(capitalised).join("\n");
  }
  node.onpointermove = node.onpointerdown = (event) => origins.pointAt(sentence, event);
  node.onpointerleave = (event) => event.pointerType === "touch" || origins.unpoint();
  node.onblur = () => pane.matches(":hover") || origins.unpoint();
  node.onclick = () => getSelection().isCollapsed && alternatives.toggle(sentence);
  const keys = {
    Enter: () => alternatives.toggle(sentence),
    " ": () => alternatives.toggle(sentence),
    ArrowRight: () => origins.step(sentence, 1),
    ArrowLeft: () => origins.step(sentence, -1),
    ArrowDown: () => node.nextElementSibling?.focus(),
    ArrowUp: () => node.previousElementSibling?.focus(),
  };
  node.onkeydown = (event) => {
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  return node;
}
