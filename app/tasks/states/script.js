// A row of pictures, first in the start state and then in the room to which the choice has led.

import { element, say } from "../participant/dom.js";
import { drawBoard, light, numberKeys } from "../participant/parts.js";
import { drawShape, SHAPE_NAMES } from "../participant/shapes.js";

export function draw(offer, trial) {
  const arms = offer.offered;
  const pick = (place, event) => trial.pick(arms[place - 1], event);
  const { board, squares } = drawBoard(arms.length, Math.min(arms.length, arms.length === 4 ? 2 : 3), pick);
  for (const [place, square] of squares.entries()) {
    const letter = offer.letters?.[place];
    if (letter) square.replaceChildren(element("span", { class: "letter" }, letter));
    else drawShape(square, SHAPE_NAMES[offer.shapes[place]]);
    if (offer.leads_to) square.append(drawWay(offer.leads_to[place]));
  }
  const keys = numberKeys(squares, pick);
  if (arms.length === 1) keys.Space = keys[1];
  if (arms.length === 2) Object.assign(keys, { ArrowLeft: keys[1], ArrowRight: keys[2] });
  board.classList.add("pictures", "states", `room-${offer.colour ?? "start"}`);
  board.prepend(drawRoom(offer));
  const usual = arms.length === 1 ? "collect" : "choose";
  const told = { true: "went_usual", false: "went_unusual" }[offer.is_usual] ?? usual;
  return {
    board,
    control: element("span", { class: "muted" }, say(told)),
    show: (chosen) =>
      light(
        squares,
        chosen.map((arm) => arms.indexOf(arm) + 1),
      ),
    keys,
    keysText: arms.length === 1 ? "collect_keys" : "keys",
  };
}

/** The state's name and, in a room, the picture that led there. */
function drawRoom(offer) {
  const heading = element("div", { class: "room" });
  if ("came_by" in offer) {
    const way = element("span");
    drawShape(way, SHAPE_NAMES[offer.came_by]);
    heading.append(way, element("span", { "aria-hidden": true }, "→"));
  }
  heading.append(element("strong", {}, say("colour" in offer ? `room_${offer.colour + 1}` : "start_state")));
  return heading;
}

/** For an illustration: the room to which a picture usually leads. */
function drawWay(colour) {
  return element("span", { class: `way room-${colour}` }, "→ ", say(`room_${colour + 1}`));
}
