// The pages that the server writes: consent, instructions, the check, questions and the endings.

import { element, markup, showScreen, startReadingAt } from "./dom.js";
import { prepareForm } from "./forms.js";
import { rewardBadge, Timer } from "./parts.js";
import { isShared } from "./sharing.js";

/** Gives the page's form. An ending has none, and `sendsOn` its finisher only when it is first reached. */
export function showPage(view, task, { sendsOn = false } = {}) {
  const page = markup(view.html).firstElementChild;
  showScreen(page);
  for (const frame of page.querySelectorAll("[data-picture]")) drawPicture(frame, view, task);
  for (const button of page.querySelectorAll("[data-turn]")) button.addEventListener("click", turnPage);
  for (const anchor of page.querySelectorAll("a")) prepareLink(anchor, sendsOn);
  if (!page.matches("form")) return null;
  prepareForm(page);
  return page;
}

function turnPage({ currentTarget: button }) {
  const current = button.closest("section");
  const other = button.dataset.turn > 0 ? current.nextElementSibling : current.previousElementSibling;
  current.hidden = true;
  other.hidden = false;
  startReadingAt(other);
}

function prepareLink(anchor, sendsOn) {
  if ("again" in anchor.dataset) {
    const made = new URLSearchParams(anchor.search);
    const kept = [...new URLSearchParams(location.search)].filter(([name]) => !made.has(name));
    anchor.search += `&${new URLSearchParams(kept)}`;
  } else if ("leaveAfter" in anchor.dataset) {
    prepareLeaving(anchor, sendsOn ? Number(anchor.dataset.leaveAfter) : 0);
  } else if (!anchor.matches(".button")) {
    anchor.target = "_blank"; // a link in a text must not take the study away
  }
}

/** On a device that people share, Back must not lead to this ending. The wait begins once it is on screen. */
function prepareLeaving(anchor, seconds) {
  let timer;
  const leave = () => {
    clearTimeout(timer); // it would run on after Back, and send the credit again
    location[isShared || anchor.origin === location.origin ? "replace" : "assign"](anchor.href);
  };
  anchor.addEventListener("click", (event) => {
    event.preventDefault();
    leave();
  });
  const wait = () => {
    if (seconds) timer = setTimeout(leave, seconds * 1000);
  };
  const debriefed = anchor.closest(".card").querySelector(".debriefing [data-turn]");
  if (debriefed) debriefed.addEventListener("click", wait, { once: true });
  else wait();
}

function drawPicture(frame, view, task) {
  const { chosen, reward, timer, arms } = JSON.parse(frame.dataset.picture);
  const offer = task.illustrated?.(view.example) ?? view.example;
  const drawn = task.draw(
    { ...offer, arms: Math.min(arms || Infinity, offer.arms) },
    { settings: view.task },
  );
  drawn.show(chosen);
  if (timer && !view.task.hide.includes("timer")) frame.append(new Timer(view.task.time_limit_s).show(0.65));
  frame.append(drawn.board);
  if (reward !== null) frame.append(element("div", { class: "outcome" }, rewardBadge(reward)));
}
