// The parts that every task's screen is made of.

import { drawOutcome } from "./amounts.js";
import { element, formatted, say } from "./dom.js";

const URGENT_SHARE = 1 / 3;

/**
 * A grid of buttons, one for each arm. `press` is given the arm, counted from 1, and the event.
 * A screen reader names a button by what it holds, which at first is an unseen "Square 1" and so on.
 */
export function drawBoard(arms, columns, press) {
  const squares = Array.from({ length: arms }, (_, index) => {
    const name = element("span", { class: "unseen" }, say("square", { square: index + 1 }));
    const square = element("button", { class: "square", type: "button" }, name);
    square.addEventListener("click", (event) => press(index + 1, event));
    return square;
  });
  const board = element("div", { class: "board" }, ...squares);
  board.style.setProperty("--columns", columns);
  board.style.setProperty("--rows", Math.ceil(arms / columns));
  return { board, squares };
}

export function light(squares, arms) {
  for (const [index, square] of squares.entries()) square.classList.toggle("lit", arms.includes(index + 1));
}

/** Show which key picks a square. It is read out first, so that it cannot be taken for an amount. */
export function markKey(square, mark) {
  square.querySelector("kbd")?.remove();
  square.prepend(element("kbd", {}, mark));
}

/** Mark each square with its number key, and give those keys' handlers. */
export function numberKeys(squares, press) {
  const keys = {};
  for (const [index, square] of squares.entries()) {
    markKey(square, index + 1);
    keys[index + 1] = (event) => press(index + 1, event);
  }
  return keys;
}

export function rewardBadge(reward, ...note) {
  const [mood, arrow] = { 1: ["good", "▲"], 0: ["warn", ""], "-1": ["bad", "▼"] }[Math.sign(reward)];
  const node = drawOutcome(reward);
  if (node.matches("img"))
    return element("span", { class: "reward pictured" }, element("small", {}, ...note), node);
  const sign = element("small", {}, element("span", { "aria-hidden": true }, arrow), " ", ...note);
  return element("span", { class: `reward ${mood}` }, sign, node);
}

/** What was won and what was lost, of which `reward` is the sum. */
export function rewardBadges(reward, loss, note) {
  if (!loss) return [rewardBadge(reward, note)];
  return [rewardBadge(Math.round((reward + loss) * 1e6) / 1e6), " ", rewardBadge(-loss)];
}

export function bar(share) {
  const drawn = element("div", { class: "bar" });
  drawn.style.setProperty("--share", share);
  return drawn;
}

export class Timer {
  constructor(seconds) {
    this.seconds = seconds;
    this.element = element("div", {
      class: "timer",
      role: "timer",
      "aria-label": say("time_left").textContent,
    });
  }

  show(shareLeft) {
    const seconds = element("span", {}, formatted(Math.ceil(shareLeft * this.seconds)));
    this.element.replaceChildren(bar(shareLeft), seconds);
    this.element.classList.toggle("urgent", shareLeft < URGENT_SHARE);
    return this.element;
  }
}
