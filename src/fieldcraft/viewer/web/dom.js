// Text only ever reaches the page through these, as text: never as markup.

/** An element from "tag.class.class". Children are nodes or text; a plain object sets properties. */
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat()) {
    if (child?.constructor === Object) Object.assign(node, child);
    else if (child !== null && child !== undefined && child !== false) node.append(child);
  }
  return node;
}

export function byId(id) {
  return document.getElementById(id);
}

/** Leaves the node alone if it has that text already, which spares a layout. */
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

export function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

export function percent(share) {
  return `${(100 * share).toFixed(2)}%`;
}

export function spaced(word) {
  return word.replaceAll("_", " ");
}

export function clamp(value, least, most) {
  return Math.min(most, Math.max(least, value));
}
