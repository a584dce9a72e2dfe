// The way through a study: join, then show whatever page the server says is due.

import { learnDisplay } from "./amounts.js";
import { Connection, patienceMs, Refusal } from "./connection.js";
import { element, hasText, interlude, learnTexts, say, showScreen, sleep } from "./dom.js";
import { answerPage, keepDraft, showRefusedAnswers } from "./forms.js";
import { Game, previewTrial } from "./game.js";
import { ignoreUnmeantInput, learnScannerKey } from "./input.js";
import { showPage } from "./pages.js";
import { loadPictures } from "./pictures.js";
import { isClosed, keepToThisTurn, reopen } from "./sharing.js";

const { root, task: kind, preview } = document.body.dataset;
const link = new URLSearchParams(location.search);

async function takePart(task) {
  const connection = new Connection();
  let view = await join(connection, task);
  if (!view.run) return;
  const run = `${root}/runs/${view.run}`;
  const hadEnded = view.page === "finished";
  for (;;) {
    learnTexts(view.texts);
    learnDisplay(view.task);
    learnScannerKey(view.task.start_key);
    const pictures = loadPictures(view.pictures); // from the first page on, so that nobody has to wait
    if (view.next || view.unconfirmed) {
      showScreen(element("div", { class: "card" }, say("loading")));
      await pictures;
      const game = new Game(view, task, connection, `${run}/trial`);
      view = await connection.request(`${run}/outcome`, await game.play());
      game.recollection.forget();
    } else {
      const form = showPage(view, task, { sendsOn: !hadEnded });
      if (!form) return;
      view = await sendPage(view.page, form, connection, `${run}/${view.page}`);
    }
  }
}

/** The view that follows, once the server has taken the page's answers. */
async function sendPage(page, form, connection, url) {
  const forgetDraft = keepDraft(form, url);
  for (;;) {
    try {
      const view = await connection.request(url, await answerPage(page, form));
      forgetDraft();
      return view;
    } catch (error) {
      if (error.reply?.html) return error.reply;
      if (!error.reply?.answers) throw error;
      showRefusedAnswers(form, error.reply.answers);
    }
  }
}

/** The run's view, or that of the page which turns the participant away. */
async function join(connection, task) {
  const { fields, kept } = JSON.parse(document.body.dataset.link);
  const arrival = {
    ...Object.fromEntries(Object.entries(fields).map(([field, name]) => [field, link.get(name) ?? ""])),
    parameters: Object.fromEntries(
      kept.filter((name) => link.has(name)).map((name) => [name, link.get(name).slice(0, 500)]),
    ),
    rehearsal: link.get("rehearsal") ?? "",
    device: isPhone() ? "phone" : "computer",
  };
  for (let typed; ; ) {
    try {
      return await connection.request(`${location.pathname}/join`, { ...arrival, ...typed });
    } catch (error) {
      if (!error.reply?.html) throw error;
      learnTexts(error.reply.texts);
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
      const task = import(`../tasks/${kind}.js?attempt=${attempt}`);
      if (await Promise.race([task, sleep(patienceMs(attempt))])) return task;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      await sleep(2000);
    }
  }
}

async function showPreview(view, task) {
  await loadPictures(view.pictures);
  learnTexts(view.texts);
  learnDisplay(view.task);
  addEventListener("submit", (event) => event.preventDefault());
  if (view.html) showPage(view, task);
  else if (view.next) previewTrial(view, task);
  else interlude(say(view.page, { blocks_done: 1, error: "example" }), "continue");
}

async function main() {
  ignoreUnmeantInput();
  const task = await loadTask();
  if (preview) return showPreview(JSON.parse(preview), task);
  if (isClosed()) return interlude(say("page_closed"), "continue").then(reopen);
  if (!keepToThisTurn()) return;
  for (;;) {
    try {
      return await takePart(task);
    } catch (error) {
      const reason = error instanceof Refusal ? error.reply.error : error.name;
      if (reason === "run_ended") return showScreen(element("div", { class: "card" }, say(reason)));
      if (reason !== "other_tab") console.error(error);
      await interlude(say(hasText(reason) ? reason : "problem", { error: reason }), "continue");
    }
  }
}

main();
