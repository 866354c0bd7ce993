// Reads the data that `pack` in page.py put into the page, or into a message.
import { el } from "./dom.js";

const ARRAYS = {
  f8: Float64Array,
  f4: Float32Array,
  i4: Int32Array,
  i2: Int16Array,
  i1: Int8Array,
  u1: Uint8Array,
};

export async function unpack(base64) {
  const letters = atob(base64);
  const packed = new Uint8Array(letters.length).map((_, i) => letters.charCodeAt(i));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const blob = new Uint8Array(buffer, 4 + length);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  return JSON.parse(text, (_, value) => (value?.$array ? unshuffle(blob, value) : value));
}

function unshuffle(blob, { $array, start, length }) {
  const array = new ARRAYS[$array](length);
  const bytes = new Uint8Array(array.buffer);
  const size = array.BYTES_PER_ELEMENT;
  for (let k = 0; k < size; k++) {
    for (let i = 0; i < length; i++) bytes[i * size + k] = blob[start + k * length + i];
  }
  return array;
}

/** Runs a page. What `main` returns becomes `window.fieldcraft`, for the console, tests and benchmarks. */
export async function run(main) {
  try {
    window.fieldcraft = main(await unpack(document.getElementById("data").textContent));
    document.documentElement.dataset.ready = "";
  } catch (error) {
    const advice = "The file may be damaged, or the browser older than 2023. Make the page again.";
    document.body.replaceChildren(el("p.failure", `This page cannot be shown. ${advice} (${error.message})`));
    throw error;
  }
}
