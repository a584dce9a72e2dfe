// The pages that the server writes: consent, instructions, the check, questions and the endings.

import { element, showScreen, startReadingAt } from "./dom.js";
import { rewardBadge, Timer } from "./parts.js";

/** What to send the server for each page's form. */
const ANSWERS = {
  ask_id: (fields) => ({ participant: fields.participant, submission: "" }),
  consent: (_fields, _form, button) => ({ agrees: button.value === "agree" }),
  instructions: () => ({}),
  check: (fields, form) => ({
    attempt: Number(form.dataset.attempt),
    picked: Object.values(fields).map(Number),
  }),
  questions: (fields) => ({ entered: fields }),
};

/** Gives the page's form. An ending has none. */
export function showPage(view, task) {
  const template = element("template");
  template.innerHTML = view.html;
  const page = template.content.firstElementChild;
  showScreen(page);
  for (const frame of page.querySelectorAll("[data-picture]")) drawPicture(frame, view, task);
  for (const button of page.querySelectorAll("[data-turn]")) button.addEventListener("click", turnPage);
  for (const anchor of page.querySelectorAll("a")) prepareLink(anchor);
  // Spaces alone are no answer, and the browser should say so before the server has to.
  for (const box of page.querySelectorAll("textarea")) {
    box.addEventListener("input", () => {
      if (!box.value.trim()) box.value = "";
    });
  }
  return page.matches("form") ? page : null;
}

export function answerPage(name, form) {
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      resolve(ANSWERS[name](Object.fromEntries(new FormData(form)), form, event.submitter));
      for (const button of form.querySelectorAll("button")) button.disabled = true;
    });
  });
}

function turnPage({ currentTarget: button }) {
  const current = button.closest("section");
  const other = button.dataset.turn > 0 ? current.nextElementSibling : current.previousElementSibling;
  current.hidden = true;
  other.hidden = false;
  startReadingAt(other);
}

function prepareLink(anchor) {
  if ("again" in anchor.dataset) {
    const secret = new URLSearchParams(location.search).get("rehearsal");
    anchor.search += `&${new URLSearchParams({ rehearsal: secret })}`;
  } else if (!anchor.matches(".button")) {
    anchor.target = "_blank"; // a link in a text must not take the study away
  }
}

function drawPicture(frame, view, task) {
  const { chosen, reward, timer } = JSON.parse(frame.dataset.picture);
  const drawn = task.draw(view.example, {});
  drawn.show(chosen);
  if (timer) frame.append(new Timer(view.task.time_limit_s).show(0.65));
  frame.append(drawn.board);
  if (reward !== null) frame.append(element("div", { class: "outcome" }, rewardBadge(reward)));
}
