// The way through a study: join, then show whatever page the server says is due.

import { Connection, Refusal } from "./connection.js";
import { hasText, interlude, learnTexts, say, sleep } from "./dom.js";
import { playTrials, previewTrial } from "./game.js";
import { answerPage, showPage } from "./pages.js";

const DOUBLE_CLICK_MS = 400;

const { root, task: kind, preview } = document.body.dataset;
const link = new URLSearchParams(location.search);

async function takePart(task) {
  const connection = new Connection();
  let view = await join(connection, task);
  if (!view.run) return;
  const run = `${root}/runs/${view.run}`;
  for (;;) {
    learnTexts(view.texts);
    if (view.next) {
      await playTrials(view, task, connection, `${run}/trial`);
      view = await connection.request(run);
    } else {
      const form = showPage(view, task);
      if (!form) return;
      view = await connection.request(`${run}/${view.page}`, await answerPage(view.page, form));
    }
  }
}

/** The run's view, or that of the page which turns the participant away. */
async function join(connection, task) {
  const arrival = {
    participant: link.get("PROLIFIC_PID") ?? "",
    study: link.get("STUDY_ID") ?? "",
    submission: link.get("SESSION_ID") ?? "",
    rehearsal: link.get("rehearsal") ?? "",
    signed_token: link.get("prolific_token") ?? "",
    device: isPhone() ? "phone" : "computer",
  };
  for (let typed; ; ) {
    try {
      return await connection.request(`${location.pathname}/join`, { ...arrival, ...typed });
    } catch (error) {
      if (!error.reply?.html) throw error;
      const form = showPage(error.reply, task);
      if (!form) return error.reply;
      if (typed) {
        form.elements.participant.value = typed.participant;
        form.querySelector("#id-wrong").hidden = false;
      }
      typed = await answerPage("ask_id", form);
    }
  }
}

function isPhone() {
  return matchMedia("(pointer: coarse)").matches && Math.min(screen.width, screen.height) < 600;
}

async function loadTask() {
  for (let attempt = 0; ; attempt++) {
    try {
      // A browser remembers a failed import, so each attempt has its own address.
      return await import(`../tasks/${kind}.js?attempt=${attempt}`);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      await sleep(2000);
    }
  }
}

/** Neither a held key nor the second half of a double click may answer what comes next. */
function ignoreUnmeantInput() {
  let lastClick = 0;
  const ignore = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const onKey = (event) => {
    const moves = event.key === "Tab" || event.key.startsWith("Arrow");
    if (event.repeat && !moves && !event.target.matches("input, textarea")) ignore(event);
  };
  const onClick = (event) => {
    const doubled = event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS;
    if (doubled && !event.target.closest("[aria-pressed]")) ignore(event);
    else lastClick = event.timeStamp;
  };
  addEventListener("keydown", onKey, true);
  addEventListener("click", onClick, true);
}

function showPreview(view, task) {
  learnTexts(view.texts);
  addEventListener("submit", (event) => event.preventDefault());
  if (view.html) showPage(view, task);
  else if (view.next) previewTrial(view, task);
  else interlude(say(view.page, { blocks_done: 1, error: "example" }), "continue");
}

async function main() {
  ignoreUnmeantInput();
  const task = await loadTask();
  if (preview) return showPreview(JSON.parse(preview), task);
  for (;;) {
    try {
      return await takePart(task);
    } catch (error) {
      const reason = error instanceof Refusal ? error.reply.error : error.name;
      if (reason !== "other_tab") console.error(error);
      await interlude(say(hasText(reason) ? reason : "problem", { error: reason }), "continue");
    }
  }
}

main();
