// Plays the first place on every trial, and interrupts trial N at the N-th of `moments`.
// It tells the test of each reward that stayed in sight for its whole time.

const { moments, kind, feedbackMs } = window.plan;
let hidden = false;
let sightSince = null;

// A hidden tab, which a headless browser does not have: it says so, and gets no frames.
Object.defineProperty(document, "hidden", { get: () => hidden });
const askFrame = window.requestAnimationFrame.bind(window);
window.requestAnimationFrame = (paint) =>
  askFrame((time) => (hidden ? window.requestAnimationFrame(paint) : paint(time)));

function setHidden(value) {
  hidden = value;
  watchReward();
  document.dispatchEvent(new Event("visibilitychange"));
}

const round = () => Number(document.querySelector(".game h1")?.textContent.match(/Round (\d+)/)[1]);

/** True if the page is being reloaded. */
function interrupt(moment) {
  if (moments[round() - 1] !== moment || sessionStorage.getItem(round())) return false;
  sessionStorage.setItem(round(), moment);
  window.tell("interrupted", moment);
  if (kind === "reload") {
    window.isLeaving = true;
    location.reload();
  } else if (kind === "hide") {
    setHidden(true);
    setTimeout(() => setHidden(false), 3 * feedbackMs);
  } else {
    window.repliesToLose = 2;
  }
  return kind === "reload";
}

const send = window.fetch.bind(window);
const never = new Promise(() => {});
window.fetch = async (url, options) => {
  if (window.isLeaving || (url.endsWith("/trial") && interrupt("sending"))) return never;
  const reply = await send(url, options);
  if (url.endsWith("/trial") && interrupt("stored")) return never;
  if (window.repliesToLose-- > 0) throw new TypeError("The connection was dropped.");
  return reply;
};

function watchReward() {
  const reward = !hidden && document.querySelector(".game:not(.veiled) .reward bdi")?.textContent;
  if (sightSince && sightSince.reward !== reward) {
    if (performance.now() - sightSince.at > feedbackMs - 50) window.tell("seen", Number(sightSince.reward));
    sightSince = null;
  }
  if (reward && !sightSince) sightSince = { reward, at: performance.now() };
}

const SCREENS = {
  fixation: ".fixating",
  offer: ".game:not(.veiled) .board:not(.answered)",
  outcome: ".reward",
  interval: ".veiled:not(.fixating)",
};

new MutationObserver(() => {
  watchReward();
  for (const [moment, selector] of Object.entries(SCREENS))
    if (document.querySelector(selector)) interrupt(moment);
}).observe(document, { subtree: true, childList: true, attributes: true });

setInterval(() => {
  if (hidden || window.isLeaving) return;
  document.querySelector(`.interlude button, ${SCREENS.offer} .square`)?.click();
  if (document.querySelector(".answered")) setTimeout(waitingForOutcome, 150);
}, 50);

function waitingForOutcome() {
  if (document.querySelector(".game:not(.veiled) .answered") && !document.querySelector(".reward"))
    interrupt("delay");
}
