// Neither a held key nor the second half of a double click or tap may answer what comes next.

export const DOUBLE_CLICK_MS = 500;
const DOUBLE_TAP_MS = 350;
const FINGER_PX = 30;

export function ignoreUnmeantInput() {
  let last = null;
  let byTouch = false;

  // A mouse's clicks are counted by the browser. iOS counts no taps, so they go by time and place.
  function isSecondHalf(event) {
    if (!last || !event.detail) return false;
    const ms = event.timeStamp - last.timeStamp;
    const near = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < FINGER_PX;
    return byTouch ? near && ms < DOUBLE_TAP_MS : event.detail > 1 && ms < DOUBLE_CLICK_MS;
  }

  function onClick(event) {
    const toggle = event.target.closest("[aria-pressed], label, input, textarea");
    const { timeStamp, clientX, clientY } = event;
    // One quick toggle after another is meant.
    if (isSecondHalf(event) && !(toggle && last.toggle)) ignore(event);
    else last = { timeStamp, clientX, clientY, toggle };
  }

  function onKey(event) {
    const moves = event.key === "Tab" || event.key?.startsWith("Arrow");
    if (event.repeat && !moves && !event.target.matches("input, textarea")) ignore(event);
  }

  function onPointer(event) {
    byTouch = event.pointerType !== "mouse";
  }

  addEventListener("pointerdown", onPointer, true);
  addEventListener("click", onClick, true);
  addEventListener("keydown", onKey, true);
}

/** As a study names it. Digits go by position, since some keyboards need Shift for them. */
export function keyOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key;
  if (key === " ") return "Space";
  return key.length === 1 ? key.toLowerCase() : key;
}

/** Gives the time of the press. */
export function keyPress(key) {
  const pressed = new AbortController();
  return new Promise((resolve) => {
    const onKey = (event) => {
      if (keyOf(event) !== key) return;
      pressed.abort();
      resolve(event.timeStamp);
    };
    addEventListener("keydown", onKey, { signal: pressed.signal });
  });
}

let scannerKey = "";

export function learnScannerKey(key) {
  scannerKey = key;
}

export function isInScanner() {
  return Boolean(scannerKey);
}

/** Wait for a button. Someone in a scanner has only a button box, so any key of that presses it too. */
export function pressOf(button) {
  const pressed = new AbortController();
  const shownAt = performance.now();
  const onKey = (event) => {
    const key = keyOf(event);
    const isButton = key && key !== scannerKey && /^(.|Space|Arrow.*)$/.test(key);
    if (isButton && event.timeStamp - shownAt > DOUBLE_CLICK_MS) button.click();
  };
  if (scannerKey) addEventListener("keydown", onKey, { signal: pressed.signal });
  return new Promise((resolve) => button.addEventListener("click", resolve)).finally(() => pressed.abort());
}

function ignore(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
