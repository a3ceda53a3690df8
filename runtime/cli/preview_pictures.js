// Fetches the frames' pictures, and draws the current one with its ghosts.
import { frameCount, state, view } from "./preview_client.js";
import { showFrame } from "./preview_display.js";
import { canvas, clamp, ghostStep, make, pause, pen } from "./preview_dom.js";
/** @import { Picture } from "./preview_client.js" */

/** The pictures of the newest scene that has delivered one, by frame. */
export const cache = { scene: -1, pictures: /** @type {Map<number, Picture>} */ (new Map()), fetching: new Set(), drawn: "" };

export function ghostFrames() {
  if (!view.ghosts || view.playing) return [];
  const step = Math.max(1, Math.round(Number(ghostStep.value)));
  return [-2, 2, -1, 1].map((i) => view.frame + i * step).filter((frame) => frame >= 0 && frame < frameCount());
}

/** Fetches what the server has and the page lacks, starting with what will be seen soonest. */
export function fetchPictures() {
  const ghosts = ghostFrames();
  /** @param {number} frame */
  const delay = (frame) => (ghosts.includes(frame) ? 0.5 : (frame - view.frame + frameCount()) % frameCount());
  const lacking = state.pictures.filter(([frame, , stamp]) =>
    !cache.fetching.has(frame) && (cache.pictures.get(frame)?.stamp ?? -1) < stamp);
  lacking.sort((a, b) => delay(a[0]) - delay(b[0]));
  for (const [frame, , stamp] of lacking.slice(0, 2 - cache.fetching.size)) fetchPicture(frame, stamp);
}

/** @param {number} frame @param {number} stamp */
async function fetchPicture(frame, stamp) {
  cache.fetching.add(frame);
  const image = new Image();
  try {
    const response = await fetch(`/picture?frame=${frame}&stamp=${stamp}`);
    if (!response.ok) throw new Error(response.statusText);
    image.src = URL.createObjectURL(await response.blob());
    await image.decode();
    const [scene, level, actual] = ["X-Scene", "X-Level", "X-Stamp"].map((name) => Number(response.headers.get(name)));
    if (scene > cache.scene) cache.pictures.clear();
    cache.scene = Math.max(scene, cache.scene);
    if (scene === cache.scene) cache.pictures.set(frame, { image, level, stamp: actual });
    showFrame();
  } catch {
    await pause(view.connected ? 100 : 1000); // the picture went stale on the way, or the server is gone
  }
  URL.revokeObjectURL(image.src);
  cache.fetching.delete(frame);
  fetchPictures();
}

/** Draws the current frame or, until that arrives, the nearest one. */
export function drawPicture() {
  let nearest = view.frame;
  if (!cache.pictures.has(nearest)) {
    nearest = [...cache.pictures.keys()].sort((a, b) => Math.abs(a - view.frame) - Math.abs(b - view.frame))[0];
  }
  const picture = cache.pictures.get(nearest);
  if (!picture || !state.film) return;
  const ghosts = ghostFrames().flatMap((frame) => {
    const ghost = cache.pictures.get(frame);
    return ghost ? [{ ...ghost, later: frame > view.frame }] : [];
  });
  const drawn = [picture, ...ghosts].map(({ stamp }) => stamp).join();
  if (drawn === cache.drawn) return;
  cache.drawn = drawn;
  canvas.width = Math.max(picture.image.width, Math.min(state.film.width, 960));
  canvas.height = Math.max(1, Math.round((canvas.width * state.film.height) / state.film.width));
  canvas.style.setProperty("--aspect", String(state.film.width / state.film.height));
  pen(canvas).drawImage(picture.image, 0, 0, canvas.width, canvas.height);
  if (ghosts.length) drawGhosts(picture, ghosts);
}

/** A ghost shows where it differs from the current frame. Where the other ghosts differ too, that is the present pose,
 * which stays solid. @param {Picture} picture @param {(Picture & {later: boolean})[]} ghosts */
function drawGhosts(picture, ghosts) {
  const width = Math.min(canvas.width, 640);
  const height = Math.ceil((canvas.height * width) / canvas.width);
  const scratch = make("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (scratch.getContext("2d", { willReadFrequently: true }));
  const layers = [picture, ...ghosts].map(({ image }) => {
    context.clearRect(0, 0, width, height);
    context.drawImage(image, 0, 0, width, height);
    return context.getImageData(0, 0, width, height).data;
  });
  const tints = ghosts.map(({ later }) => (later ? [255, 170, 60] : [70, 170, 255]));
  const overlay = new ImageData(width, height);
  /** @param {Uint8ClampedArray} a @param {Uint8ClampedArray} b @param {number} i */
  const distance = (a, b, i) => Math.abs(a[i] - b[i]) + Math.abs(a[i + 1] - b[i + 1]) + Math.abs(a[i + 2] - b[i + 2]);
  /** How surely a distance is movement and not noise, from 0 to 1. @param {number} amount */
  const moved = (amount) => clamp((amount - 30) / 130, 0, 1);
  const OPACITY = 0.55, TINT = 0.45;
  for (let i = 0; i < overlay.data.length; i += 4) {
    const sum = [0, 0, 0];
    let total = 0, most = 0;
    for (let k = 1; k < layers.length; k++) {
      const weight = moved(distance(layers[k], layers[0], i));
      for (let c = 0; c < 3; c++) sum[c] += weight * ((1 - TINT) * layers[k][i + c] + TINT * tints[k - 1][c]);
      total += weight;
      most = Math.max(most, weight);
    }
    if (!total) continue;
    const others = layers.length > 2 ? (total - most) / (layers.length - 2) : 0;
    for (let c = 0; c < 3; c++) overlay.data[i + c] = sum[c] / total;
    overlay.data[i + 3] = 255 * OPACITY * most * (1 - others);
  }
  context.putImageData(overlay, 0, 0);
  pen(canvas).drawImage(scratch, 0, 0, canvas.width, canvas.height);
}
