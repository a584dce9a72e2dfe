// A row of pictures, of which one is picked; or one picture, to which the arms are responses.

import { drawOutcome, written } from "../participant/amounts.js";
import { element, say } from "../participant/dom.js";
import { drawBoard, light, numberKeys } from "../participant/parts.js";
import { picture } from "../participant/pictures.js";
import { drawShape, SHAPE_NAMES } from "../participant/shapes.js";

const GO = 2;
const MOST_BOXES = 30;

export function draw(offer, trial) {
  const drawn = trial.settings.withheld ? drawGoNoGo(offer, trial) : drawArms(offer, trial);
  drawn.board.classList.add("pictures");
  drawAbove(drawn.board, offer, trial.settings);
  return drawn;
}

function drawGoNoGo(offer, trial) {
  const go = (_, event) => trial.pick(GO, event);
  const { board, squares } = drawBoard(1, 1, go);
  drawStimulus(squares[0], offer, trial.settings.pictures);
  const press = (event) => go(1, event);
  // The press counts, as with a key. A touch that is held, slips or ends late makes no click in time.
  squares[0].addEventListener("pointerdown", (event) => event.button === 0 && press(event));
  return {
    board,
    control: element("span", { class: "muted" }, say("go_or_wait")),
    show: (chosen) => light(squares, chosen.includes(GO) ? [1] : []),
    keys: { Space: press, 1: press },
    keysText: "go_keys",
  };
}

function drawArms(offer, trial) {
  const arms = offer.offered;
  const pick = (place, event) => {
    if (!squares[place - 1].disabled) trial.pick(arms[place - 1], event);
  };
  const columns = arms.length <= 3 ? arms.length : Math.ceil(Math.sqrt(arms.length));
  const { board, squares } = drawBoard(arms.length, columns, pick);
  for (const [place, square] of squares.entries()) {
    drawArm(square, offer, place, trial.settings.pictures);
    if (offer.history) square.append(drawHistory(offer.history[place]));
    if (offer.forced_arm) square.disabled = arms[place] !== offer.forced_arm;
    square.classList.toggle("forced", arms[place] === offer.forced_arm);
  }
  const keys = numberKeys(squares, pick);
  if (arms.length === 2) Object.assign(keys, { ArrowLeft: keys[1], ArrowRight: keys[2] });

  function show(chosen, shown = {}) {
    light(
      squares,
      chosen.map((arm) => arms.indexOf(arm) + 1),
    );
    if (Object.keys(shown).length < 2) return;
    for (const [place, square] of squares.entries()) {
      square.append(element("span", { class: "shown" }, drawOutcome(shown[arms[place]])));
    }
  }

  const free = offer.cued ? "choose_button" : "choose";
  const control = element("span", { class: "muted" }, say(offer.forced_arm ? "forced" : free));
  const usual = offer.amounts ? "own_keys" : "keys"; // an amount is a number on a picture too
  return { board, control, show, keys, keysText: offer.cued ? "button_keys" : usual };
}

function drawArm(square, offer, place, own) {
  const label = offer.labels?.[place];
  const captions = [];
  if (label && Object.hasOwn(own, label)) drawPicture(square, label, own);
  else if (offer.cued) drawPicture(square, String(place + 1), own);
  else drawPicture(square, offer.pictures[place], own);
  if (label && !Object.hasOwn(own, label)) captions.push(element("span", { class: "label" }, label));
  if (offer.amounts) captions.push(element("bdi", { class: "amount" }, written(offer.amounts[place])));
  if (offer.labels || offer.amounts) square.append(element("span", { class: "captions" }, ...captions));
}

/** The cue and the rounds that are left. Their room is kept on every trial, so that the arms never move. */
function drawAbove(board, offer, settings) {
  const parts = [];
  if (settings.show_horizon) parts.push(drawHorizon(offer));
  if (!settings.withheld && (settings.any_cue || offer.cued)) {
    const cue = element("div", { class: "cue" });
    if (offer.cue || offer.cued) drawStimulus(cue, offer, settings.pictures);
    board.classList.add(offer.cued ? "responses" : "cued");
    parts.push(cue);
  }
  board.classList.toggle("with-horizon", settings.show_horizon);
  if (parts.length) board.prepend(element("div", { class: "above" }, ...parts));
}

function drawHorizon({ round = 1, rounds }) {
  const boxes = Array.from({ length: rounds > MOST_BOXES ? 0 : rounds }, (_, index) =>
    element("i", { class: { "-1": "played", 0: "now", 1: "left" }[Math.sign(index + 1 - round)] }),
  );
  const left = element("strong", {}, say("rounds_left", { left: rounds - round + 1 }));
  return element("div", { class: "horizon" }, element("span", {}, ...boxes), left);
}

function drawStimulus(parent, offer, own) {
  if (!offer.cue) drawPicture(parent, offer.pictures[0], own);
  else if (Object.hasOwn(own, offer.cue)) drawPicture(parent, offer.cue, own);
  else parent.replaceChildren(element("span", { class: "label" }, offer.cue));
}

/** An instruction's picture counts places, as it cannot know which arms are on offer. */
export function illustrated(offer) {
  const offered = offer.offered.map((_, place) => place + 1);
  return { ...offer, offered, forced_arm: undefined };
}

export function count({ trial, offer }) {
  return { round: trial, rounds: offer.rounds };
}

export function introduction({ block, trial, offer }, { rest_every, show_horizon }, usual) {
  const rests = block <= 1 || ((block - 1) % rest_every === 0 && !offer.starts_test);
  const words = offer.pictures_again ? say("pictures_again") : null;
  const again = words?.textContent ? element("p", {}, words) : null;
  const texts = [
    rests && usual && (offer.carries_on ? say("carry_on_intro") : usual),
    offer.introduction && say(offer.introduction),
    offer.starts_test && say("test_intro"),
  ];
  if (texts.some(Boolean)) return element("div", {}, ...[...texts, again].filter(Boolean));
  if (trial > 1 || offer.carries_on) return null;
  const length = show_horizon && say("rounds_left", { left: offer.rounds });
  return { notice: say("new_game"), more: [length, again?.textContent].filter(Boolean) };
}

/** Fill an element with one of the study's own pictures, a built-in shape or a letter. */
function drawPicture(parent, name, own) {
  if (name in own) parent.replaceChildren(picture(name, own[name]));
  else if (SHAPE_NAMES.includes(name)) drawShape(parent, name);
  else parent.replaceChildren(element("span", { class: "letter" }, name));
}

function drawHistory(rewards) {
  const amounts = rewards.map((reward) => element("bdi", {}, written(reward)));
  return element("span", { class: "history" }, ...amounts);
}
