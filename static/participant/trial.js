// One trial on the screen: its clock, the participant's input, and the reward.

import { element, say, sleep } from "./dom.js";
import { FRAME_MS, frameAt, holdUntil, inSight, nextFrame } from "./frames.js";
import { keyOf } from "./input.js";
import { markKey, rewardBadges, Timer } from "./parts.js";

const MAX_CLICKS = 1000; // as many as the server takes
const KEY_MARKS = { Space: "␣", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

export class Trial {
  clicks = [];
  paintedAt = Number.POSITIVE_INFINITY;
  open = false;
  wasAway = false;
  isLate = false;
  // Ends the trial's listeners and timers, so that none can reach into the next trial.
  over = new AbortController();

  constructor(task, settings, offer, timeline = {}) {
    this.settings = settings;
    this.timeline = timeline;
    this.limitMs = settings.time_limit_s * 1000 || Number.POSITIVE_INFINITY;
    this.drawn = task.draw(offer, this);
    this.keys = settings.response_keys.length ? this.ownKeys() : this.drawn.keys;
    this.timer =
      settings.time_limit_s && !settings.hide.includes("timer") ? new Timer(settings.time_limit_s) : null;
    this.feedback = element("div", { role: "status" });
    this.outcome = element("div", { class: "outcome" }, this.feedback, this.drawn.control ?? "");
    this.outcome.classList.toggle("planned", Boolean(timeline.outcome_delay_ms || settings.withheld));
    const told = settings.response_keys.length ? "own_keys" : (this.drawn.keysText ?? "keys");
    const keys = element("span", { class: "keys" }, say(told));
    const hint = element("p", { class: "hint" }, this.drawn.hint ?? keys);
    this.parts = [this.timer?.show(1) ?? "", this.drawn.board, this.outcome, hint];
  }

  /** Paint the offer, and give the choice. The clock starts with the frame that paints it. */
  async ask(paint) {
    if (this.timeline.fixation_ms) {
      const shownAt = await nextFrame();
      paint(this.parts, "veiled fixating");
      await holdUntil(shownAt + this.timeline.fixation_ms);
    }
    if (document.hidden) await inSight();
    return new Promise((resolve) => {
      this.resolve = resolve;
      requestAnimationFrame(() => {
        paint(this.parts);
        this.drawn.focus?.();
        this.paintedAt = performance.now();
        this.open = true;
        addEventListener("keydown", (event) => this.onKey(event), { signal: this.over.signal });
        this.wasAway = document.hidden;
        whenHidden(this.over.signal, () => {
          this.wasAway = true;
        });
        if (this.settings.time_limit_s) this.runTimer();
      });
    });
  }

  /** For a task: log a click on an arm. False if it came too early or too late to count. */
  click(arm, event) {
    const ms = this.timeOf(event);
    if (ms === null || this.clicks.length === MAX_CLICKS) return false;
    this.clicks.push([arm, ms]);
    return true;
  }

  /** For a task: end the trial with these arms. */
  choose(action, event) {
    const ms = this.timeOf(event);
    if (ms !== null) this.close(action, ms);
  }

  /** For a task in which one click is the choice. */
  pick(arm, event) {
    if (this.click(arm, event)) this.choose([arm], event);
  }

  /** The screen of a trial that was answered before a reload. Its offer was painted at that time, if known. */
  resumed(paintedAt = Number.NaN) {
    this.isLate = true;
    return this.answered([], { paintedAt, endedAt: Number.NEGATIVE_INFINITY });
  }

  /** The screen of a trial whose outcome is still to come, after a step that was painted and ended so. */
  answered(action, { paintedAt, endedAt }) {
    Object.assign(this, { paintedAt, endedAt });
    this.drawn.show(action);
    this.showAnswered();
    return this.parts.map((part) => (part === this.timer?.element ? "" : part));
  }

  /**
   * Show the outcome for its whole time, while it can be seen. `on` has what to do: `alongside` its painting;
   * once it is `painted`, with its time since the offer and whether it was late; if it is `interrupted` and
   * shown again; and once it has been `seen`.
   */
  async reveal({ action, reward, shown, loss, next }, on) {
    const { outcome_delay_ms: delay = 0, interval_ms: interval } = this.timeline;
    const plannedAt = this.endedAt + delay;
    let frame = delay || this.settings.withheld ? await frameAt(plannedAt) : null;
    if (document.hidden) [frame, this.isLate] = [await inSight().then(nextFrame), true];
    const painted = Promise.resolve(frame ?? nextFrame()).then((at) => {
      const ms = Number.isNaN(this.paintedAt) ? null : tenths(at - this.paintedAt);
      on.painted([ms, this.isLate || (delay > 0 && at - plannedAt > FRAME_MS)]);
      return at;
    });
    on.alongside();
    this.drawn.show(action ?? [], shown, reward);
    const note = action === null ? say("too_slow") : "";
    this.feedback.append(...(reward === null ? [note] : rewardBadges(reward, loss, note)));
    await this.keepInSight(painted, on.interrupted);
    await this.drawn.dismissed?.(this.outcome);
    await painted;
    on.seen();
    // A rating of the outcome follows it at once, and the interval follows that.
    if (!next?.rated_outcome) await leaveEmpty(this.outcome.parentElement, interval);
  }

  /** Wait out the outcome's time, and all of it again whenever the page was hidden meanwhile. */
  async keepInSight(painted, interrupted) {
    const watching = new AbortController();
    let wasHidden = false;
    whenHidden(watching.signal, () => {
      wasHidden = true;
    });
    if (Object.keys(this.timeline).length) await holdUntil((await painted) + this.settings.feedback_ms);
    else await sleep(this.settings.feedback_ms);
    while (wasHidden) {
      await inSight();
      wasHidden = false;
      interrupted();
      await sleep(this.settings.feedback_ms);
    }
    watching.abort();
  }

  /** The study's keys, in place of the task's numbers and arrows. */
  ownKeys() {
    const keys = { Enter: this.drawn.keys?.Enter };
    const squares = this.drawn.board.querySelectorAll(".square");
    for (const [index, key] of this.settings.response_keys.slice(0, squares.length).entries()) {
      keys[key] = this.drawn.keys?.[index + 1] ?? ((event) => this.pick(index + 1, event));
      markKey(squares[index], KEY_MARKS[key] ?? key.toUpperCase());
    }
    return keys;
  }

  timeOf(event) {
    const ms = tenths(event.timeStamp - this.paintedAt);
    return this.open && ms >= 0 && ms <= this.limitMs ? ms : null;
  }

  onKey(event) {
    const key = keyOf(event);
    // A task's script may know a key by the browser's name. A scanner sends its own with every volume.
    const handler = key && (this.keys?.[key] ?? this.keys?.[event.key]);
    if (!handler || key === this.settings.start_key) return;
    event.preventDefault();
    handler(event);
  }

  runTimer() {
    // A hidden tab gets no frames, so the deadline has a timer of its own.
    const deadline = setTimeout(() => this.close(null, null), this.limitMs);
    this.over.signal.addEventListener("abort", () => clearTimeout(deadline));
    const tick = () => {
      if (!this.open || !this.timer) return;
      this.timer.show(Math.max(0, 1 - (performance.now() - this.paintedAt) / this.limitMs));
      requestAnimationFrame(tick);
    };
    tick();
  }

  close(action, ms) {
    this.open = false;
    this.over.abort();
    // Where waiting is a choice, responding must not bring the outcome sooner.
    this.endedAt = this.paintedAt + (action === null || this.settings.withheld ? this.limitMs : ms);
    if (action === null) this.timer?.show(0);
    this.drawn.show(action ?? []);
    this.showAnswered();
    this.resolve({ action, rt_ms: ms, clicks: this.clicks, was_away: this.wasAway });
  }

  showAnswered() {
    this.drawn.board.classList.add("answered");
    this.drawn.control?.remove();
  }
}

/** Show nothing of the game but its status for a while. */
export async function leaveEmpty(game, ms) {
  if (!ms) return;
  const emptyAt = await nextFrame();
  game.classList.add("veiled");
  await holdUntil(emptyAt + ms);
}

function whenHidden(signal, react) {
  document.addEventListener("visibilitychange", () => document.hidden && react(), { signal });
}

export function tenths(ms) {
  return Math.round(ms * 10) / 10;
}
