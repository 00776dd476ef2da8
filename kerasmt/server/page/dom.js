// Users' text enters the page only as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Make `text` the content of `parent`, with a node from `wrap` at each place. They are in order. */
export function fill(parent, text, places, wrap) {
  let position = 0;
  parent.replaceChildren();
  places.forEach(([start, end], index) => {
    parent.append(text.slice(position, start), wrap(text.slice(start, end), index));
    position = end;
  });
  parent.append(text.slice(position));
}

export function tell(notice, message, isError = false) {
  notice.replaceChildren(message);
  notice.classList.toggle("error", isError);
}
