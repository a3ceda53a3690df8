// The state of the page, kept in step with the server that preview.h describes.
import { fetchCurves } from "./preview_curves.js";
import { showState } from "./preview_display.js";
import { pause } from "./preview_dom.js";
import { cache, fetchPictures } from "./preview_pictures.js";
import { play, seek } from "./preview_timeline.js";

/**
 * @typedef {number | boolean | string | number[] | null} Value
 * @typedef {{name: string, kind: string, value: Value, default: Value, code: string, set: boolean}} Param
 * @typedef {{width: number, height: number, fps: number, duration: number, frames: number, samples: number}} Film
 * @typedef {{position: number[], target: number[], fov: number, ortho: number}} Camera
 * @typedef {{version: number, run: number, scene: number, file: string, busy: boolean, error: string | null,
 *   warnings: string, film: Film | null, params: Param[], curves: string[], frame: number, camera: Camera | null,
 *   orbit: boolean, levels: number, pictures: number[][]}} State
 * @typedef {{image: HTMLImageElement, level: number, stamp: number}} Picture
 * @typedef {{name: string, values: (number | null)[][]}} Curve
 */

/** @type {State} */
export let state = {
  version: -1, run: -1, scene: -1, file: "", busy: false, error: null, warnings: "", film: null, params: [],
  curves: [], frame: 0, camera: null, orbit: false, levels: 1, pictures: [],
};
export const view = { frame: 0, playing: false, ghosts: false, curves: true, connected: true, refusal: "" };
export const frameCount = () => Math.max(1, state.film?.frames ?? 1);

/** Posts one request at a time. Changes made meanwhile go together in the next, so a drag never builds a queue. */
class Outbox {
  /** @type {object | null} */
  waiting = null;
  busy = false;

  /** @param {string} path */
  constructor(path) {
    this.path = path;
  }

  /** @param {object} body replaces the one that is waiting */
  async send(body) {
    this.waiting = body;
    if (this.busy) return;
    this.busy = true;
    while (this.waiting) {
      const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(this.waiting) };
      this.waiting = null;
      try {
        const response = await fetch(this.path, request);
        const answer = await response.json();
        view.refusal = response.ok ? "" : answer.error;
        if (response.ok) receive(answer);
      } catch {
        break; // follow() reports a lost server
      }
      // A change discards the picture in progress: without this wait, a drag would never let one finish.
      const before = cache.scene;
      for (let i = 0; i < 30 && this !== viewOutbox && cache.scene === before; i++) await pause(10);
    }
    this.busy = false;
    showState();
  }
}
export const viewOutbox = new Outbox("/view");
export const paramOutbox = new Outbox("/params");
export const cameraOutbox = new Outbox("/camera");

/** @param {State} next */
function receive(next) {
  if (next.version <= state.version) return;
  const first = state.version < 0;
  state = next;
  if (first) view.frame = state.frame;
  if (first || view.frame >= frameCount()) seek(view.frame);
  if (frameCount() === 1 && view.playing) play(false);
  showState();
  fetchPictures();
  fetchCurves();
}

export async function follow() {
  for (;;) {
    try {
      const next = await (await fetch(view.connected && state.version >= 0 ? `/state?after=${state.version}` : "/state")).json();
      if (!view.connected) return location.reload(); // a new server counts its versions and stamps afresh
      receive(next);
      await pause(15);
    } catch {
      view.connected = false;
      showState();
      await pause(1000);
    }
  }
}
