// The two lists of languages.

import { byId } from "./dom.js";

const [from, into] = [byId("from"), byId("into")];
const auto = new Option("Detect the language", "auto");
let languages = [];
let detected;

const targetsOf = (code) =>
  languages.filter((each) => [each.code, "auto"].includes(code)).flatMap((each) => each.targets);
const option = (language) => new Option(language.name, language.code);
const source = () => (from.value === "auto" ? detected : from.value);

export const chosen = () => ({ source: from.value, target: into.value });

export function offer(served, first) {
  languages = served;
  from.append(...languages.filter((each) => each.targets.length).map(option), auto);
  choose(first.source.code, first.target.code);
}

export function choose(sourceCode, targetCode) {
  from.value = sourceCode;
  const targets = targetsOf(sourceCode);
  into.replaceChildren(...languages.filter((each) => targets.includes(each.code)).map(option));
  if (targets.includes(targetCode)) into.value = targetCode;
  showDetected(undefined);
}

export function showDetected(code) {
  detected = code;
  const language = languages.find((each) => each.code === code);
  auto.text = language ? `${language.name} (detected)` : "Detect the language";
  byId("swap").disabled = !targetsOf(into.value).includes(source());
}

export const swap = () => choose(into.value, source());
