// The study's own pictures. All are in memory before a trial's clock starts.

import { patienceMs } from "./connection.js";
import { element, sleep } from "./dom.js";

const RETRY_MS = 2000;
const asked = new Map();
const known = {};
const loaded = new Map();

/** `addresses` has each picture's address by the name of its file. */
export function loadPictures(addresses) {
  Object.assign(known, addresses);
  for (const [name, address] of Object.entries(addresses)) {
    if (!asked.has(name)) asked.set(name, load(name, address));
  }
  return Promise.all(asked.values());
}

async function load(name, address) {
  for (let attempt = 0; ; attempt++) {
    // A browser would let a second request for one address wait behind the first.
    const src = attempt ? `${address}?attempt=${attempt}` : address;
    const image = element("img", { src, alt: "", decoding: "sync", draggable: false });
    const whole = image.decode().then(
      () => true,
      () => sleep(RETRY_MS),
    );
    if (await Promise.race([whole, standstill(patienceMs(attempt))])) return loaded.set(name, image);
    image.removeAttribute("src");
  }
}

/** Ends when no picture at all has come for this long. On a slow line, pictures wait for each other. */
async function standstill(ms) {
  for (let before = -1; loaded.size > before; await sleep(ms)) before = loaded.size;
}

/** For a task: an image of the file that one of its settings names. Only an instruction may come before it. */
export function picture(name, alt = "") {
  const image = loaded.get(name)?.cloneNode() ?? element("img", { src: known[name] });
  image.alt = alt;
  return image;
}
