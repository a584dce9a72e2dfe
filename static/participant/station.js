// The lab's start page. It leaves neither the PIN nor a way back to itself in the browser's history.

import { turnIn } from "../turns.js";

const form = document.querySelector("form");
const problem = document.querySelector("#problem");
const insisting = document.querySelector("#insisting");
let turn = turnIn("lab-turn");

async function start(event) {
  event.preventDefault();
  const body = new FormData(form);
  form.elements.pin.value = "";
  form.querySelector("button").disabled = true;
  const reply = await fetch(location.pathname, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ problem: "The server cannot be reached. Try again." }));
  if (reply.address) return location.replace(reply.address);
  turn = turnIn("lab-turn");
  offerToInsist(reply.may_insist);
  problem.textContent = reply.problem;
  problem.hidden = false;
  form.querySelector("button").disabled = false;
}

/** The tick is for the one code that was asked about. */
function offerToInsist(isOffered) {
  insisting.hidden = !isOffered;
  form.elements.insists.checked = false;
}

form.addEventListener("submit", start);
form.elements.code.addEventListener("input", () => offerToInsist(false));
addEventListener("pagehide", () => {
  form.reset();
  offerToInsist(false);
  problem.hidden = true;
});
// Only a request ends the turn of the last participant, so a page that is merely shown again makes one.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && turnIn("lab-turn") !== turn) location.reload();
});
