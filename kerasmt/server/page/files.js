// Translating a file that is chosen or dropped.

import { byId, element, tell } from "./dom.js";
import * as glossary from "./glossary.js";
import * as languages from "./languages.js";
import { call, newestOnly } from "./server.js";
import { doubt } from "./translation.js";

const [notice, input] = [byId("download"), byId("file")];
const begin = newestOnly();

async function translate(files, limit) {
  const [file, signal] = [files[0], begin()];
  tell(notice, `Translating ${file.name}…`);
  try {
    if (files.length > 1) throw new Error("Drop one file at a time.");
    if (!file.size) throw new Error(`${file.name} is empty.`);
    if (file.size > limit) throw new Error(`${file.name} passes the limit of ${limit / 1e6} MB.`);
    const columns = byId("columns").value.split(",").map((name) => name.trim()).filter(Boolean);
    const fields = { file, columns, ...languages.chosen(), glossary: glossary.terms() };
    const { translatedFileUrl, warnings } = await call("translate_file", fields, signal);
    if (signal.aborted) return;
    const href = `download_file/${translatedFileUrl.split("/").at(-1)}`; // right behind any proxy
    tell(notice, element("a", { href }, `Download the translation of ${file.name}`));
    notice.append(element("ul", { className: "doubts" }, ...warnings.map((each) => doubt(each, ""))));
  } catch (error) {
    if (!signal.aborted) tell(notice, error.message, true);
  }
}

export function accept({ supportedFilesFormat, fileLimit }) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  input.accept = supportedFilesFormat.join();
  byId("choose-file").onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) translate([...input.files], fileLimit);
    input.value = ""; // so that the same file can be chosen again
  };
  document.ondragover = document.ondragleave = document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type === "drop") translate(event.dataTransfer.files, fileLimit);
  };
}
