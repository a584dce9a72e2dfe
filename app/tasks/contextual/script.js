// Many squares, each with two lines that form an L. The reward stays until the participant goes on.

import { element, say } from "../participant/dom.js";
import { pressOf } from "../participant/input.js";
import { drawBoard, light } from "../participant/parts.js";

// Where the keyboard was on the last trial, so that staying with a square takes no arrow keys.
let cursor = 0;

export function draw(offer, trial) {
  const columns = offer.arms <= 5 ? offer.arms : Math.ceil(Math.sqrt(offer.arms));
  const { board, squares } = drawBoard(offer.arms, columns, (arm, event) => trial.pick(arm, event));
  if (offer.features)
    for (const [index, square] of squares.entries()) drawLines(square, ...offer.features[index]);
  if (offer.phase === "test" || cursor >= offer.arms) cursor = 0;
  for (const [index, square] of squares.entries()) {
    square.addEventListener("focus", () => {
      cursor = index;
    });
  }
  const move = (by) => () => squares[cursor + by]?.focus();
  return {
    board,
    control: element("span", { class: "muted" }, say("choose")),
    keys: { ArrowLeft: move(-1), ArrowRight: move(1), ArrowUp: move(-columns), ArrowDown: move(columns) },
    focus: move(0),
    show: (arms) => light(squares, arms),
    dismissed,
  };
}

export function introduction({ trial, offer }, { trials }, usual) {
  return offer.phase === "test" && trial === trials + 1 ? say("test_intro") : usual;
}

/** Training and test each count their rounds from 1. */
export function count({ block, trial, offer }, { trials, trials_per_block }) {
  if (block === 0) return null; // the practice
  return offer.phase === "test"
    ? { round: trial - trials, rounds: trials_per_block - trials }
    : { round: trial, rounds: trials };
}

function drawLines(square, horizontal, vertical) {
  const path = `M0 ${100 - 100 * vertical}V100H${100 * horizontal}`;
  square.insertAdjacentHTML("beforeend", `<svg viewBox="0 0 100 100" role="img"><path d="${path}"/></svg>`);
  const lengths = say("lines", {
    horizontal: Math.round(100 * horizontal),
    vertical: Math.round(100 * vertical),
  });
  square.lastChild.setAttribute("aria-label", lengths.textContent);
}

function dismissed(outcome) {
  const button = outcome.appendChild(
    element("button", { class: "primary", type: "button" }, say("next_round")),
  );
  button.focus();
  return pressOf(button);
}
