// A panel of squares to switch ON and OFF, and a button that confirms them.

import { written } from "../participant/amounts.js";
import { element, say } from "../participant/dom.js";
import { drawBoard, light, numberKeys } from "../participant/parts.js";

export function draw(offer, trial) {
  let on = offer.initial.flatMap((isOn, index) => (isOn ? [index + 1] : []));
  const columns = offer.arms === 3 ? 3 : Math.ceil(Math.sqrt(offer.arms));
  const { board, squares } = drawBoard(offer.arms, columns, toggle);
  const labels = squares.map((square) => square.appendChild(element("span", { "aria-hidden": true })));
  const control = element("button", { class: "primary", type: "button" }, say("confirm"));

  function show(arms) {
    on = arms;
    light(squares, on);
    for (const [index, square] of squares.entries()) {
      const isOn = on.includes(index + 1);
      square.setAttribute("aria-pressed", isOn);
      labels[index].replaceChildren(say(isOn ? "on" : "off"));
    }
  }

  function toggle(arm, event) {
    if (trial.click(arm, event))
      show(on.includes(arm) ? on.filter((other) => other !== arm) : [...on, arm].sort());
  }

  const confirm = (event) => trial.choose(on, event);
  control.addEventListener("click", confirm);
  show(on);
  const hint = "default" in offer ? say("default", { default: written(offer.default) }) : undefined;
  return { board, control, hint, show, keys: { ...numberKeys(squares, toggle), Enter: confirm } };
}
