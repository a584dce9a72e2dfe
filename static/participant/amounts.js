// How the study shows points: as numbers, as money, or as pictures.

import { element, formatted } from "./dom.js";
import { picture } from "./pictures.js";

let display = { money: null, outcome_pictures: [] };

export function learnDisplay(settings) {
  display = settings;
  document.body.classList.toggle("no-symbol", settings.hide.includes("symbol") || Boolean(settings.money));
}

export function written(points, options = {}) {
  if (!display.money) return formatted(points, options);
  const { currency, per_point } = display.money;
  return formatted(points * per_point, { style: "currency", currency, maximumFractionDigits: 4, ...options });
}

/** As money, a total stops at the greatest bonus. A debt is shown, or the wins that pay it off would not be. */
export function writtenTotal(points) {
  if (!display.money) return written(points);
  return written(Math.min(points, display.money.most / display.money.per_point));
}

/** Draw an outcome as the study's own picture of it, or else as a signed amount. */
export function drawOutcome(points) {
  const own = display.outcome_pictures.find(({ reward }) => reward === points);
  if (own) return picture(own.file, own.alt);
  return element("bdi", {}, written(points, { signDisplay: "exceptZero" }));
}
