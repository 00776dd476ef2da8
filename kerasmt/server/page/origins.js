// Pointing at a word of the translation marks the source words that it came from.

import { byId, element, fill } from "./dom.js";
import { call, later, newestOnly } from "./server.js";

const REST_MILLISECONDS = 80; // a pointer that only crosses a sentence asks for nothing
const begin = newestOnly();

/** The server counts code points, and JavaScript counts UTF-16 units. */
const inUnits = (text, place) => place.map((at) => [...text].slice(0, at).join("").length);

/** Give each word of a sentence its own node, once. */
function findWords(sentence) {
  const { source, text, node, languages } = sentence;
  sentence.words ??= call("align", { ...languages, q: source, translation: text }).then(
    (found) => {
      const words = found.map(({ place, sources }) => ({
        place: inUnits(text, place),
        sources: sources.map((each) => inUnits(source, each)),
      }));
      if (sentence.text !== text) return []; // another translation has been chosen since
      fill(node, text, words.map((word) => word.place), (spelt, index) => (
        words[index].node = element("span", { className: "word" }, spelt)
      ));
      return words;
    },
    (error) => {
      sentence.words = undefined;
      byId("origin").textContent = error.message;
      return [];
    },
  );
  return sentence.words;
}

/** The place is kept within the sentence, since the page may scroll before the words are known. */
export function pointAt(sentence, { clientX, clientY }) {
  const [signal, then] = [begin(), sentence.node.getBoundingClientRect()];
  later(sentence.words ? 0 : REST_MILLISECONDS, signal, async () => {
    const words = await findWords(sentence);
    const now = sentence.node.getBoundingClientRect();
    const [x, y] = [clientX + now.x - then.x, clientY + now.y - then.y];
    const isUnder = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
    const word = words.find((each) => [...each.node.getClientRects()].some(isUnder));
    if (word && !signal.aborted && !word.node.matches(".pointed")) point(sentence, word);
  });
}

export async function step(sentence, by) {
  const words = await findWords(sentence);
  const at = words.findIndex((word) => word.node.matches(".pointed"));
  const word = words.at(at < 0 ? Math.min(by, 0) : (at + by) % words.length);
  if (word) point(sentence, word);
}

function point(sentence, word) {
  const { source, sourceStart, node } = sentence;
  if (node.closest(".stale") || !node.isConnected) return;
  unpoint();
  word.node.classList.add("pointed");
  const quoted = word.sources.map((place) => `“${source.slice(...place)}”`).join(" and ");
  byId("origin").textContent = `“${word.node.textContent}” came from ${quoted || "no one word"}.`;
  if (sourceStart >= 0) mark(word.sources.map((place) => place.map((at) => at + sourceStart)));
}

export function unpoint() {
  begin();
  document.querySelector(".pointed")?.classList.remove("pointed");
  byId("origin").textContent = "";
  mark([]);
}

function mark(places) {
  fill(byId("backdrop"), byId("source").value, places, (word) => element("mark", {}, word));
}
