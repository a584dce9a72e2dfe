// Waiting for the frame in which something is to be painted. A timer alone would miss it.

import { sleep } from "./dom.js";

export const FRAME_MS = 1000 / 60;
const WAKE_EARLY_MS = 60;
const NO_FRAMES_MS = 250;

/** What the caller changes next is painted in this frame. Gives its time. A hidden tab gets no frames. */
export function nextFrame() {
  return new Promise((resolve) => {
    const go = () => resolve(performance.now());
    requestAnimationFrame(go);
    setTimeout(go, NO_FRAMES_MS);
  });
}

/** Ends once the page can be seen. */
export async function inSight() {
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/** The frame that is nearest to this time, or the next if that has passed. */
export async function frameAt(time) {
  const ahead = time - performance.now() - WAKE_EARLY_MS;
  if (ahead > 0) await sleep(ahead);
  for (;;) {
    const now = await nextFrame();
    if (now >= time - FRAME_MS / 2) return now;
  }
}

/** Ends just before that frame, so that whatever is painted next comes on time. */
export function holdUntil(time) {
  return frameAt(time - FRAME_MS);
}
