// On a shared computer, Back must not lead into the run of whoever sat there before.

import { leaveWhen, turnIn } from "../turns.js";

const { root } = document.body.dataset;
const { fields, shared } = JSON.parse(document.body.dataset.link);
const COOKIES = shared ? ["lab-turn", "link-turn"] : ["lab-turn"];
const MONTH_S = 30 * 24 * 3600;

/** The address of this page with nothing that says who was here, marked as closed or not. */
function withoutId(isClosed) {
  const query = new URLSearchParams(
    [...new URLSearchParams(location.search)].filter(([name]) => name === "rehearsal"),
  );
  if (isClosed) query.set("_closed", "");
  return `${location.pathname}?${query}`;
}

export { shared as isShared };

export function isClosed() {
  return new URLSearchParams(location.search).has("_closed");
}

/** Open the study afresh, as nobody in particular. */
export function reopen() {
  location.replace(withoutId(false));
}

/** The same for every link with one ID, so that a person's second tab closes nothing. It does not show the ID. */
function nameOfTurn() {
  const id = new URLSearchParams(location.search).get(fields.participant) ?? "";
  if (!/^[^%{[<]+$/.test(id)) return crypto.getRandomValues(new Uint32Array(1))[0]; // it will be typed
  return [...id].reduce(
    (hash, letter) => Math.imul(hash ^ letter.codePointAt(0), 16777619) >>> 0,
    2166136261,
  );
}

/** Close this page when someone else's turn begins. False if it has begun already. */
export function keepToThisTurn() {
  const turn = () => COOKIES.map(turnIn).join();
  // The browser keeps `history.state` through a reload, Back and Forward, and has none for a link just opened.
  if (!history.state) {
    const name = nameOfTurn();
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS and a recent browser.
    if (shared) document.cookie = `link-turn=${name}; path=${root}/; max-age=${MONTH_S}; samesite=lax`;
    history.replaceState({ turn: turn() }, "");
  }
  const own = history.state.turn;
  leaveWhen(() => turn() !== own, withoutId(true));
  return turn() === own;
}
