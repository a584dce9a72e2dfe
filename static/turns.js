// On a device that people share, a page belongs to one person's turn. A cookie names the present turn.

const WATCH_MS = 500;
// This very tab may have begun the new turn, with a page that is still on its way. Leaving would cancel that.
const NEXT_PAGE_MS = 10_000;

export function turnIn(cookie) {
  return document.cookie.match(`(?:^|; )${cookie}=(\\w*)`)?.[1] ?? "";
}

/** Blank this page and go to `address` once `isOver()`, also in a background tab and after Back or Forward. */
export function leaveWhen(isOver, address) {
  const root = document.documentElement;
  let leaving;
  const leaveAfter = (ms) => {
    if (!isOver()) return;
    root.hidden = true;
    addEventListener("beforeunload", stopAsking, true);
    if (!ms) clearTimeout(leaving);
    if (!ms || !leaving) leaving = setTimeout(() => location.replace(address), ms);
  };
  // A browser may keep the page and show it again on Back, before any script has run.
  addEventListener("pagehide", () => {
    root.hidden = true;
    leaving = clearTimeout(leaving);
  });
  addEventListener("pageshow", () => {
    root.hidden = false;
    leaveAfter(0);
  });
  document.addEventListener("visibilitychange", () => document.hidden || leaveAfter(0));
  setInterval(leaveAfter, WATCH_MS, NEXT_PAGE_MS);
  leaveAfter(0);
}

function stopAsking(event) {
  event.stopImmediatePropagation();
}
