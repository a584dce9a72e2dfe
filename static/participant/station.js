// The lab's start page. It leaves neither the PIN nor a way back to itself in the browser's history.

import { turnIn } from "../turns.js";

const form = document.querySelector("form");
const button = form.querySelector("button");
const problem = document.querySelector("#problem");
const insisting = document.querySelector("#insisting");
let turn = turnIn("lab-turn");
let cleared = turn;
const WATCH_MS = 500;

async function start(event) {
  event.preventDefault();
  const body = new FormData(form);
  form.elements.pin.value = "";
  button.disabled = true;
  const reply = await fetch(location.pathname, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: "The server cannot be reached. Try again." }));
  if (reply.address) return location.replace(reply.address);
  cleared = turn = turnIn("lab-turn");
  offerToInsist(reply.may_insist);
  problem.textContent = reply.problem;
  problem.hidden = false;
  button.disabled = false;
}

/** The tick is for the one code that was asked about. */
function offerToInsist(isOffered) {
  insisting.hidden = !isOffered;
  form.elements.insists.checked = false;
}

function clear() {
  form.reset();
  offerToInsist(false);
  problem.hidden = true;
  problem.textContent = "";
}

form.addEventListener("submit", start);
form.elements.code.addEventListener("input", () => offerToInsist(false));
for (const anchor of form.querySelectorAll("[data-replaces]")) {
  anchor.addEventListener("click", (event) => {
    event.preventDefault();
    location.replace(anchor.href);
  });
}
addEventListener("pagehide", clear);
// A run was started in another tab, whose participant may look at this one.
setInterval(() => {
  if (button.disabled || turnIn("lab-turn") === cleared) return;
  cleared = turnIn("lab-turn");
  clear();
}, WATCH_MS);
// Only a request ends the turn of the last participant, so a page that is merely shown again makes one.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && turnIn("lab-turn") !== turn) location.reload();
});
