// On a device that people share, a page belongs to one person's turn. A cookie names the present turn.

const WATCH_MS = 500;

export function turnIn(cookie) {
  return document.cookie.match(`(?:^|; )${cookie}=(\\w*)`)?.[1] ?? "";
}

/** Blank this page and go to `address` once `isOver()`, also in a background tab and after Back or Forward. */
export function leaveWhen(isOver, address) {
  const root = document.documentElement;
  let hasLeft = false;
  const check = () => {
    if (hasLeft || !isOver()) return;
    hasLeft = true;
    root.hidden = true;
    addEventListener("beforeunload", (event) => event.stopImmediatePropagation(), true);
    location.replace(address);
  };
  // A browser may keep the page and show it again on Back, before any script has run.
  addEventListener("pagehide", () => {
    root.hidden = true;
  });
  addEventListener("pageshow", () => {
    hasLeft = false;
    root.hidden = false;
    check();
  });
  document.addEventListener("visibilitychange", check);
  setInterval(check, WATCH_MS);
  check();
}
