// Notices when the participant may have stepped away, and keeps the events for the server.

const TIMEOUTS_BEFORE_PAUSE = 3;
const NO_GOS_BEFORE_PAUSE = 10; // or someone who walked away would play to the end
const MAX_EVENTS = 100; // as many as the server takes with one trial

export class Attention {
  timeouts = 0;
  silences = 0;
  interruption = null;
  events = [];
  watching = new AbortController();

  constructor(connection) {
    const options = { signal: this.watching.signal };
    document.addEventListener(
      "visibilitychange",
      () => this.note(document.hidden ? "hidden" : "visible"),
      options,
    );
    for (const kind of ["offline", "online"])
      connection.addEventListener(kind, () => this.note(kind), options);
  }

  get lapsed() {
    const isSilent = this.timeouts >= TIMEOUTS_BEFORE_PAUSE || this.silences >= NO_GOS_BEFORE_PAUSE;
    return this.interruption !== null || isSilent;
  }

  count({ action }, waitingIsAChoice) {
    this.silences = action ? 0 : this.silences + 1;
    this.timeouts = waitingIsAChoice ? 0 : this.silences;
  }

  note(kind) {
    if (kind === "hidden" || kind === "offline") this.interruption = kind;
    if (this.events.length < MAX_EVENTS) this.events.push([kind, performance.now()]);
  }

  regain() {
    this.timeouts = 0;
    this.silences = 0;
    this.interruption = null;
  }

  takeEvents(paintedAt) {
    return this.events.splice(0).map(([kind, at]) => [kind, paintedAt ? Math.round(at - paintedAt) : null]);
  }
}
