// Polyarm's own pictures for the arms.

import { say } from "./dom.js";

// The colours are Okabe and Ito's. No two shapes differ by colour alone.
const [ORANGE, SKY, GREEN, YELLOW, BLUE, RED, PINK, GREY] =
  "#e69f00 #56b4e9 #009e73 #f0e442 #0072b2 #d55e00 #cc79a7 #8a8a8a".split(" ");
const SHAPES = {
  star: [YELLOW, "M50 6 62 36 94 38 69 59 77 90 50 73 23 90 31 59 6 38 38 36Z"],
  moon: [BLUE, "M60 7A43 43 0 1 0 91 67 36 36 0 0 1 60 7Z"],
  drop: [SKY, "M50 6C62 28 81 44 81 63A31 31 0 0 1 19 63C19 44 38 28 50 6Z"],
  leaf: [GREEN, "M12 88C4 40 34 10 90 10 90 66 60 96 12 88ZM12 88 62 38"],
  ring: [RED, "M8 50A42 42 0 1 0 92 50 42 42 0 1 0 8 50ZM31 50A19 19 0 1 1 69 50 19 19 0 1 1 31 50Z"],
  bolt: [ORANGE, "M62 5 18 57H45L36 95 83 40H55Z"],
  cross: [PINK, "M36 9H64V36H91V64H64V91H36V64H9V36H36Z"],
  kite: [GREEN, "M50 5 85 36 50 95 15 36ZM15 36H85M50 5V95"],
  flower: [PINK, "M35 35A21 21 0 1 1 65 35 21 21 0 1 1 65 65 21 21 0 1 1 35 65 21 21 0 1 1 35 35Z"],
  arch: [ORANGE, "M10 88V52A40 40 0 0 1 90 52V88H66V54A16 16 0 0 0 34 54V88Z"],
  hourglass: [SKY, "M18 9H82V18L57 50 82 82V91H18V82L43 50 18 18Z"],
  sun: [
    RED,
    "M50 4 60 25 83 17 75 40 96 50 75 60 83 83 60 75 50 96 40 75 17 83 25 60 4 50 25 40 17 17 40 25Z",
  ],
  hexagon: [YELLOW, "M28 12H72L94 50 72 88H28L6 50Z"],
  waves: [BLUE, "M7 24Q28 4 50 24T93 24V42Q72 62 50 42T7 42ZM7 60Q28 40 50 60T93 60V78Q72 98 50 78T7 78Z"],
  triangle: [GREY, "M50 10 93 87H7Z"],
  crown: [GREY, "M14 84 7 24 31 48 50 14 69 48 93 24 86 84Z"],
};

export const SHAPE_NAMES = Object.keys(SHAPES);

/** Fill an element with a shape, which a screen reader calls by its name. */
export function drawShape(parent, name) {
  const [colour, path] = SHAPES[name];
  parent.innerHTML = `<svg viewBox="0 0 100 100" role="img"><path fill="${colour}" d="${path}"/></svg>`;
  parent.firstChild.setAttribute("aria-label", say(`shape_${name}`).textContent);
}
