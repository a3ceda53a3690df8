// Seeking, playback and the ruler.
import { frameCount, state, view, viewOutbox } from "./preview_client.js";
import { showFrame } from "./preview_display.js";
import { clamp, make, part, pen, roundUp, rounded, write } from "./preview_dom.js";
import { cache, fetchPictures, ghostFrames } from "./preview_pictures.js";
/** @import { Film } from "./preview_client.js" */

/** @param {number} frame */
export function seek(frame) {
  view.frame = clamp(Math.round(frame), 0, frameCount() - 1);
  if (state.film) viewOutbox.send({ frame: view.frame, playing: view.playing, ghosts: ghostFrames() });
  showFrame();
  fetchPictures();
}

let nextTick = 0;

/** Playback keeps the film's rate over cached frames, and waits at one that is not drawn yet. @param {boolean} playing */
export function play(playing) {
  view.playing = playing && frameCount() > 1;
  cancelAnimationFrame(nextTick);
  let due = performance.now();
  /** @param {number} now */
  const tick = (now) => {
    const period = 1000 / (state.film?.fps ?? 24);
    let frame = view.frame;
    due = Math.max(due, now - Math.max(250, 2 * period));
    for (; due + period <= now; due += period) {
      const next = (frame + 1) % frameCount();
      if (cache.pictures.has(next)) frame = next;
    }
    if (frame !== view.frame) seek(frame);
    nextTick = requestAnimationFrame(tick);
  };
  if (view.playing) nextTick = requestAnimationFrame(tick);
  seek(view.frame);
}

/** Where a time lies on the tracks, which end at the last frame: from 0 to 1. @param {number} seconds */
export const along = (seconds) => (seconds * (state.film?.fps ?? 1)) / Math.max(1, frameCount() - 1);

let ticksDrawn = "";

/** @param {Film} film */
export function showRuler(film) {
  const length = frameCount() / film.fps;
  const step = roundUp((length * 70) / Math.max(200, part("scrubber").clientWidth));
  const ticks = [step, film.fps, film.frames].join();
  if (ticks !== ticksDrawn) {
    ticksDrawn = ticks;
    part("ticks").replaceChildren(...Array.from({ length: Math.ceil(length / step) }, (_, i) => {
      const tick = make("span", {}, `${rounded(i * step, 6)}s`);
      tick.style.left = `${100 * along(i * step)}%`;
      return tick;
    }));
  }
  const strip = /** @type {HTMLCanvasElement} */ (part("cache"));
  strip.width = 2048;
  const context = pen(strip), width = strip.width * along(1 / film.fps);
  for (const [frame, level] of state.pictures) {
    context.fillStyle = level === state.levels ? "#9af0b4" : "#3f9c66";
    context.fillRect(Math.floor((frame - 0.5) * width), 0, Math.ceil(width) + 1, 1);
  }
  write("cached", `${state.pictures.length} of ${film.frames} cached`);
}
