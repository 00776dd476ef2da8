// The glossary's box, which has a line "term = translation" for each entry.

import { byId } from "./dom.js";

const box = byId("glossary");
const sides = (line) => line.match(/^(.*?)[=\t](.*)$/)?.slice(1).map((side) => side.trim());

export function terms() {
  const entries = new Map();
  for (const [index, line] of box.value.split("\n").entries()) {
    if (!line.trim()) continue;
    const [term, translation] = sides(line) ?? [];
    if (!term || !translation) {
      throw new Error(`Line ${index + 1} of the glossary needs a term, "=" and its translation.`);
    }
    if (entries.has(term)) throw new Error(`The glossary has "${term}" twice. Keep one.`);
    entries.set(term, translation);
  }
  return Object.fromEntries(entries);
}

export function reverse() {
  box.value = box.value.replace(/.+/g, (line) => sides(line)?.reverse().join(" = ") ?? line);
}
