// A grid of tiles, on each of which its latest reward stays.

import { element, say } from "../participant/dom.js";
import { drawBoard, light } from "../participant/parts.js";

// Where the keyboard was on the last trial, so that a neighbour is one key away.
let cursor = 0;

export function draw(offer, trial) {
  const { width, range } = trial.settings;
  const isOpen = (arm) => !offer.forced_arm || arm === offer.forced_arm;
  const { board, squares } = drawBoard(
    offer.arms,
    width,
    (arm, event) => isOpen(arm) && trial.pick(arm, event),
  );
  board.classList.add("grid");
  cursor = offer.forced_arm ? offer.forced_arm - 1 : Math.min(cursor, offer.arms - 1);

  function mark(index, reward) {
    const tile = squares[index];
    const place = say("tile", {
      row: Math.floor(index / width) + 1,
      column: (index % width) + 1,
    }).textContent;
    tile.replaceChildren(element("span", { class: "unseen" }, place), reward ?? "");
    if (reward === undefined) return;
    tile.classList.add("open");
    tile.style.setProperty("--worth", Math.min(Math.max((reward - range[0]) / (range[1] - range[0]), 0), 1));
  }

  for (const [index, tile] of squares.entries()) {
    mark(index, offer.seen?.[index + 1]);
    tile.tabIndex = index === cursor ? 0 : -1;
    tile.disabled = !isOpen(index + 1);
    tile.classList.toggle("forced", index + 1 === offer.forced_arm);
    tile.addEventListener("focus", () => moveCursor(squares, index));
  }
  const move = (across, down) => () => {
    const column = (cursor % width) + across;
    if (column >= 0 && column < width) squares[cursor + across + down * width]?.focus();
  };
  return {
    board,
    control: element("span", { class: "muted" }, say(offer.forced_arm ? "forced" : "choose")),
    keys: { ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, -1), ArrowDown: move(0, 1) },
    focus: () => squares[cursor].focus({ preventScroll: true }),
    show(arms, _shown, reward) {
      light(squares, arms);
      if (arms.length && typeof reward === "number") mark(arms[0] - 1, reward);
    },
  };
}

function moveCursor(tiles, index) {
  tiles[cursor].tabIndex = -1;
  cursor = index;
  tiles[cursor].tabIndex = 0;
}

export function count({ trial, offer }) {
  return { round: trial, rounds: offer.rounds };
}

/** Each map says how long it lasts. */
export function introduction({ block, offer }, _settings, usual) {
  if (!usual || block === 0) return usual;
  return element("div", {}, usual, element("p", {}, say("map_length", { choices: offer.rounds - 1 })));
}
