// What only the browser knows, kept through a reload: when the block's clock started, and what was painted.
// Without storage the game goes on. The last outcome is then shown again, and the block's onsets are lost.

const MOST_MS = 1e9; // a clock that is older says nothing

export class Recollection {
  constructor(key) {
    this.key = key;
    try {
      this.kept = JSON.parse(localStorage.getItem(key)) ?? {};
    } catch {
      this.kept = {};
    }
  }

  /** Keep `facts` under a name, with a time `at` of this page's clock. */
  keep(name, at, facts) {
    this.kept[name] = { ...facts, at: at + origin() };
    this.store(() => localStorage.setItem(this.key, JSON.stringify(this.kept)));
  }

  /** Those facts, with the time by this page's clock. */
  recall(name) {
    const at = this.kept[name]?.at - origin();
    const age = performance.now() - at;
    return age >= 0 && age < MOST_MS ? { ...this.kept[name], at } : null;
  }

  forget() {
    this.store(() => localStorage.removeItem(this.key));
  }

  store(change) {
    try {
      change();
    } catch {} // blocked or full
  }
}

/** Each page counts time from its own loading, so times are kept by the computer's clock. */
function origin() {
  return Date.now() - performance.now();
}
