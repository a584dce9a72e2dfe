// Building elements, and putting the study's texts in them.

import { isInScanner, pressOf } from "./input.js";

const texts = JSON.parse(document.body.dataset.texts);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function learnTexts(newer) {
  Object.assign(texts, newer);
}

export function hasText(name) {
  return name in texts;
}

/** HTML that the server has made safe, with its blanks filled. */
export function markup(html, values = {}) {
  const template = element("template");
  template.innerHTML = html.replace(/\{(\w+)\}/g, (blank, key) =>
    key in values ? element("span", {}, formatted(values[key])).innerHTML : blank,
  );
  return template.content;
}

/** One of the study's texts. */
export function say(name, values = {}) {
  return markup(texts[name], values);
}

export function formatted(value, options = {}) {
  if (typeof value !== "number") return value;
  const language = document.documentElement.lang;
  return value.toLocaleString(language, { maximumFractionDigits: 2, ...options }).replace("-", "−");
}

/** Replace what the participant sees, and tell a screen reader where to begin. */
export function showScreen(screen) {
  document.querySelector("main").replaceChildren(screen);
  startReadingAt(screen);
}

export function startReadingAt(section) {
  const heading = section.querySelector("h1") ?? section;
  heading.tabIndex = -1;
  if (!frameElement) heading.focus({ preventScroll: true }); // a preview leaves the keyboard to its form
  scrollTo(0, 0);
}

/** Show a passage until its button is pressed. The focus is on the text, so that no key of the game does that. */
export function interlude(passage, label) {
  const button = element("button", { class: "primary", "aria-describedby": "passage" }, say(label));
  const text = element("div", { id: "passage" }, passage);
  if (isInScanner()) text.append(element("p", { class: "muted" }, say("any_button")));
  showScreen(element("div", { class: "card interlude" }, text, button));
  return pressOf(button);
}

export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
