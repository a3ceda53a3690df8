// The page of `anim preview`; preview.h describes the server that it talks to. Whatever comes from the script enters
// the document as text, never as markup.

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
let state = {
  version: -1, run: -1, scene: -1, file: "", busy: false, error: null, warnings: "", film: null, params: [],
  curves: [], frame: 0, camera: null, orbit: false, levels: 1, pictures: [],
};
const view = { frame: 0, playing: false, ghosts: false, curves: true, connected: true, refusal: "" };

// The document

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const canvas = /** @type {HTMLCanvasElement} */ (part("picture"));
const ghostStep = /** @type {HTMLInputElement} */ (part("ghost-step"));

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]} */
function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return Object.assign(element, properties);
}

/** Leaves equal text alone, so that a selection in it survives. @param {string} id @param {string} text */
function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/** @param {HTMLCanvasElement} surface */
const pen = (surface) => /** @type {CanvasRenderingContext2D} */ (surface.getContext("2d"));
/** @param {number} x @param {number} low @param {number} high */
const clamp = (x, low, high) => Math.max(low, Math.min(high, x));
/** @param {number} x @param {number} digits */
const rounded = (x, digits) => Number(x.toPrecision(digits));
/** The least of 1, 2, 5, 10, 20 ... that reaches x. @param {number} x */
function roundUp(x) {
  const decade = 10 ** Math.floor(Math.log10(x));
  return rounded(decade * ([1, 2, 5].find((factor) => factor * decade >= x) ?? 10), 1);
}
/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const frameCount = () => Math.max(1, state.film?.frames ?? 1);

// Talking to the server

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
const viewOutbox = new Outbox("/view");
const paramOutbox = new Outbox("/params");
const cameraOutbox = new Outbox("/camera");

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

async function follow() {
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

// Pictures

/** The pictures of the newest scene that has delivered one, by frame. */
const cache = { scene: -1, pictures: /** @type {Map<number, Picture>} */ (new Map()), fetching: new Set(), drawn: "" };

function ghostFrames() {
  if (!view.ghosts || view.playing) return [];
  const step = Math.max(1, Math.round(Number(ghostStep.value)));
  return [-2, 2, -1, 1].map((i) => view.frame + i * step).filter((frame) => frame >= 0 && frame < frameCount());
}

/** Fetches what the server has and the page lacks, starting with what will be seen soonest. */
function fetchPictures() {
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
function drawPicture() {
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

// The timeline

/** @param {number} frame */
function seek(frame) {
  view.frame = clamp(Math.round(frame), 0, frameCount() - 1);
  if (state.film) viewOutbox.send({ frame: view.frame, playing: view.playing, ghosts: ghostFrames() });
  showFrame();
  fetchPictures();
}

let nextTick = 0;

/** Playback keeps the film's rate over cached frames, and waits at one that is not drawn yet. @param {boolean} playing */
function play(playing) {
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
const along = (seconds) => (seconds * (state.film?.fps ?? 1)) / Math.max(1, frameCount() - 1);

let ticksDrawn = "";

/** @param {Film} film */
function showRuler(film) {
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

const curves = { run: -1, times: /** @type {number[]} */ ([]), list: /** @type {Curve[]} */ ([]), fetching: false };

async function fetchCurves() {
  if (curves.fetching || curves.run === state.run || !state.film) return;
  curves.fetching = true;
  const run = state.run;
  try {
    const answer = await (await fetch("/curves")).json();
    Object.assign(curves, { run, times: answer.times, list: answer.curves });
    part("curves").replaceChildren(...curves.list.map(curveLane));
    showFrame();
  } catch {
    await pause(1000);
  }
  curves.fetching = false;
  fetchCurves();
}

/** A curve's components share one scale, which fits their range. @param {Curve} curve */
function curveLane({ name, values }) {
  const finite = values.flat().filter((value) => value !== null);
  const low = finite.reduce((a, b) => Math.min(a, b), Infinity), high = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  const SVG = "http://www.w3.org/2000/svg";
  const plot = document.createElementNS(SVG, "svg");
  plot.setAttribute("viewBox", "0 -0.15 1 1.3");
  plot.setAttribute("preserveAspectRatio", "none");
  for (const component of values) {
    const steps = component.map((value, i) => value === null ? "" :
      `${(component[i - 1] ?? null) === null ? "M" : "L"}${along(curves.times[i])} ${high > low ? (high - value) / (high - low) : 0.5}`);
    plot.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", steps.join(""));
  }
  const title = finite.length ? `${name}: ${rounded(low, 4)} to ${rounded(high, 4)}` : name;
  return make("div", { className: "lane", title }, make("span", {}, name, make("code", {})), make("div", { className: "track" }, plot));
}

/** @param {number} seconds */
function showCurveValues(seconds) {
  const { times, list } = curves;
  const after = Math.max(0, times.findIndex((time, i) => time >= seconds - 1e-9 || i === times.length - 1));
  const before = Math.max(0, after - 1);
  const share = after > before ? clamp((seconds - times[before]) / (times[after] - times[before]), 0, 1) : 0;
  part("curves").querySelectorAll("code").forEach((readout, i) => {
    const between = share > 1e-6 && share < 1 - 1e-6;
    readout.textContent = (between ? "≈ " : "") + list[i].values.map((component) => {
      const a = component[before], b = component[after];
      return a === null || b === null ? "–" : rounded(Number((a + (b - a) * share).toFixed(6)), list[i].values.length > 1 ? 2 : 4);
    }).join(" ");
  });
}

// Parameters

/** @type {{key: string, row: HTMLElement, show: (param: Param) => void}[]} */
let controls = [];

/** @param {string} name @param {Value} value */
const setParam = (name, value) => paramOutbox.send({ ...paramOutbox.waiting, [name]: value });

/** A script states no range, so a slider spans about twice the default, and grows to hold a typed value. A default that
 * looks like a count moves in whole steps. @param {HTMLInputElement} slider @param {number} usual @param {number} value */
function fitSlider(slider, usual, value) {
  let reach = usual > 0 && usual < 1 ? Math.min(1, roundUp(4 * usual)) : roundUp(2 * Math.abs(usual) || 1);
  if (Math.abs(value) > reach) reach = roundUp(Math.abs(value));
  const step = Number.isInteger(usual) && Math.abs(usual) >= 2 ? 1 : rounded(roundUp(reach / 200), 1);
  Object.assign(slider, { min: usual <= 0 || value < 0 ? -reach : 0, max: reach, step });
}

/** @param {Param} param */
function paramControl({ name, kind, default: usual }) {
  /** @type {Record<string, string[]>} */
  const types = { number: ["range", "number"], bool: ["checkbox"], string: ["text"], color: ["color", "text"],
    vec2: ["number", "number"], vec3: ["number", "number", "number"] };
  const vector = kind.startsWith("vec");
  const inputs = (types[kind] ?? []).map((type, i) =>
    make("input", { type, name, step: "any", spellcheck: false, ariaLabel: vector ? `${name} ${"xyz"[i]}` : name }));
  let typing = false;
  for (const input of inputs) {
    const typed = input.type === "number" || input.type === "text";
    if (kind === "color" && typed) input.pattern = "#[0-9a-fA-F]{6}";
    input.required = typed && kind !== "string";
    if (typed) input.addEventListener("input", () => (typing = true));
    input.addEventListener("blur", () => (typing = false));
    input.addEventListener(typed ? "change" : "input", () => {
      typing = false;
      if (!(vector ? inputs : [input]).every((each) => each.reportValidity())) return;
      if (input.type === "range" || input.type === "color") inputs[1].value = input.value;
      setParam(name, vector ? inputs.map((each) => each.valueAsNumber) :
        kind === "number" ? input.valueAsNumber : kind === "bool" ? input.checked : input.value);
    });
  }
  const code = make("code", {});
  const reset = make("button", { title: `Reset ${name}`, ariaLabel: `Reset ${name}`, onclick: () => setParam(name, null) }, "↺");
  const row = make("div", { className: "param" }, make("span", { className: "name", title: name }, name),
    make("div", { className: "inputs" }, ...(inputs.length ? inputs : [code])), reset);
  /** @param {Param} param */
  const show = ({ value, set, code: text }) => {
    row.classList.toggle("set", set);
    reset.disabled = !set;
    code.textContent = text;
    if (typing || paramOutbox.busy) return; // the user is ahead of the server
    inputs.forEach((input, i) => {
      const shown = String(Array.isArray(value) ? value[i] : value);
      if (input.type === "range" && !input.matches(":active")) fitSlider(input, Number(usual), Number(value));
      if (kind === "bool") input.checked = Boolean(value);
      else if (input.value !== shown) input.value = shown;
    });
  };
  return { row, show };
}

/** @param {string} word */
const shellQuoted = (word) => (/^[\w=.+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function showParams() {
  // A control that is still wanted stays in the document, and so keeps the focus and a drag in progress.
  const kept = controls;
  controls = state.params.map((param) => {
    const key = JSON.stringify([param.name, param.kind, param.default]);
    return kept.find((control) => control.key === key) ?? { key, ...paramControl(param) };
  });
  for (const control of kept) if (!controls.includes(control)) control.row.remove();
  controls.forEach(({ row, show }, i) => {
    const occupant = part("params").children[i] ?? null;
    if (occupant !== row) part("params").insertBefore(row, occupant);
    show(state.params[i]);
  });
  const set = state.params.filter((param) => param.set);
  write("flags", set.map(({ name, kind, value, code }) => `-D ${shellQuoted(`${name}=${kind === "string" ? value : code}`)}`).join(" "));
  part("flags-box").hidden = !set.length;
  part("no-params").hidden = controls.length > 0;
  part("reset-params").toggleAttribute("disabled", !set.length);
}

// The orbit camera

/** What was last asked of the server, which `state.camera` lags behind. @type {Camera | null} */
let steered = null;
const currentCamera = () => (cameraOutbox.busy && steered) || state.camera;

/** Turns about the target by radians, pans by shares of the picture's height, and scales the distance.
 * @param {{turn?: number[], pan?: number[], zoom?: number}} move */
function moveCamera({ turn = [0, 0], pan = [0, 0], zoom = 1 }) {
  const camera = currentCamera();
  if (!camera) return;
  const [x, y, z] = camera.position.map((value, i) => value - camera.target[i]);
  const distance = clamp(Math.hypot(x, y, z) * (camera.ortho ? 1 : zoom), 1e-3, 1e6);
  const yaw = Math.atan2(x, z) - turn[0];
  const pitch = clamp(Math.atan2(y, Math.hypot(x, z)) + turn[1], -1.56, 1.56); // short of the poles, where up is lost
  const back = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
  const right = [Math.cos(yaw), 0, -Math.sin(yaw)];
  const up = [-Math.sin(yaw) * Math.sin(pitch), Math.cos(pitch), -Math.cos(yaw) * Math.sin(pitch)];
  const height = camera.ortho || 2 * distance * Math.tan((camera.fov * Math.PI) / 360);
  const target = camera.target.map((value, i) => value + height * (up[i] * pan[1] - right[i] * pan[0]));
  const position = target.map((value, i) => value + distance * back[i]);
  steered = { position, target, fov: camera.fov, ortho: camera.ortho * zoom };
  cameraOutbox.send({ ...steered, ortho: steered.ortho || undefined });
  showCamera();
}

function resetCamera() {
  steered = null;
  if (state.orbit || cameraOutbox.busy) cameraOutbox.send({});
}

function showCamera() {
  const camera = currentCamera();
  part("camera-box").hidden = !camera;
  part("reset-camera").toggleAttribute("disabled", !state.orbit);
  if (!camera) return;
  const distance = Math.hypot(...camera.position.map((value, i) => value - camera.target[i]));
  const decimals = clamp(3 - Math.floor(Math.log10(distance)), 1, 9);
  /** @param {number[]} point */
  const code = (point) => `(${point.map((value) => Number(value.toFixed(decimals))).join(", ")})`;
  const lens = camera.ortho ? `ortho: ${rounded(camera.ortho, 4)}` : `fov: ${rounded(camera.fov, 4)}`;
  write("camera", `Camera {\n  translate: ${code(camera.position)}\n  look_at: ${code(camera.target)}\n  ${lens}\n}`);
}

// Showing it all

function showFrame() {
  const seconds = view.frame / (state.film?.fps ?? 1);
  const level = cache.scene >= state.scene ? (cache.pictures.get(view.frame)?.level ?? 0) : 0;
  drawPicture();
  showCurveValues(seconds);
  write("time", `${seconds.toFixed(2)}s`);
  write("frame", `frame ${view.frame}`);
  write("status", !view.connected ? "Disconnected" : state.error ? "Error" : view.playing ? "Playing" :
    level >= state.levels ? "Sharp" : level ? "Sharpening" : "Drawing");
  Object.assign(part("sharpness"), { max: state.levels, value: level });
  Object.assign(part("scrubber"), { ariaValueNow: view.frame, ariaValueMax: frameCount() - 1 });
  part("tracks").style.setProperty("--playhead", `${100 * along(seconds)}%`);
  part("play").ariaPressed = String(view.playing);
  part("show-ghosts").ariaPressed = String(view.ghosts);
  part("show-curves").ariaPressed = String(view.curves);
  part("show-curves").hidden = !curves.list.length;
  part("curves").hidden = !view.curves;
}

function showState() {
  const { film } = state;
  document.title = `${state.file} · anim preview`;
  write("file", state.file);
  write("film", film ? `${film.width} × ${film.height}${film.frames > 1 ? ` · ${film.fps} fps · ${film.duration}s` : ""}` : "");
  const problem = view.connected ? state.error || view.refusal : "Start anim preview again on this port, and the page will follow.";
  part("problem").hidden = !problem;
  write("problem-title", !view.connected ? "The preview has stopped" : cache.drawn ? "Error · this is the last good picture" : "Error");
  write("error", problem);
  part("warnings-box").hidden = !state.warnings;
  write("warnings", state.warnings);
  part("timeline").hidden = frameCount() === 1;
  if (film) showRuler(film);
  showParams();
  showCamera();
  showFrame();
}

// Input

/** Calls `move` for the press and for each movement until the release.
 * @param {HTMLElement} element @param {PointerEvent} press @param {(event: PointerEvent) => void} move */
function drag(element, press, move) {
  element.setPointerCapture(press.pointerId);
  element.onpointermove = move;
  element.onpointerup = element.onpointercancel = () => (element.onpointermove = null);
  move(press);
}

part("tracks").onpointerdown = (press) => {
  if (!(press.target instanceof Element && press.target.closest(".track"))) return;
  play(false);
  drag(part("tracks"), press, ({ clientX }) => {
    const { left, width } = part("scrubber").getBoundingClientRect();
    seek(((clientX - left) / width) * (frameCount() - 1));
  });
};
canvas.addEventListener("pointerdown", (press) => {
  let last = press;
  drag(canvas, press, (event) => {
    const moved = [event.clientX - last.clientX, event.clientY - last.clientY].map((pixels) => pixels / canvas.clientHeight);
    last = event;
    if (moved.some(Boolean)) moveCamera(event.shiftKey || press.button ? { pan: moved } : { turn: moved.map((share) => 2.5 * share) });
  });
});
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  moveCamera({ zoom: Math.exp(clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 1000) });
}, { passive: false });

function toggleGhosts() {
  view.ghosts = !view.ghosts;
  seek(view.frame);
}

function toggleCurves() {
  view.curves = !view.curves;
  showFrame();
}

part("play").onclick = () => play(!view.playing);
part("show-ghosts").onclick = toggleGhosts;
part("show-curves").onclick = toggleCurves;
ghostStep.oninput = () => seek(view.frame);
part("reset-camera").onclick = resetCamera;
part("reset-params").onclick = () =>
  paramOutbox.send(Object.fromEntries(state.params.filter(({ set }) => set).map(({ name }) => [name, null])));
for (const id of ["flags", "camera"]) {
  part(`copy-${id}`).onclick = async () => {
    try {
      await navigator.clipboard.writeText(part(id).textContent ?? "");
      write(`copy-${id}`, "Copied");
    } catch {
      getSelection()?.selectAllChildren(part(id));
      write(`copy-${id}`, "Selected");
    }
    await pause(1200);
    write(`copy-${id}`, "Copy");
  };
}
addEventListener("resize", showState);

addEventListener("keydown", (event) => {
  const { target, shiftKey } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // A focused control keeps the keys that it uses.
  if (target instanceof HTMLInputElement && (["text", "number"].includes(target.type) ||
    (target.type === "range" ? event.key.length > 1 : event.key === " "))) return;
  if (event.key === " " && target instanceof Element && target.matches("button, summary")) return;
  const stride = shiftKey ? Math.max(1, Math.round(state.film?.fps ?? 1)) : 1;
  /** @param {number} frame */
  const stopAt = (frame) => () => { play(false); seek(frame); };
  /** @param {number} x @param {number} y */
  const nudge = (x, y) => () => moveCamera(shiftKey ? { pan: [x / 20, y / 20] } : { turn: [x * Math.PI / 36, y * Math.PI / 36] });
  const closer = () => moveCamera({ zoom: 1 / 1.1 });
  /** @type {Record<string, () => void>} */
  const actions = {
    " ": () => play(!view.playing), arrowleft: stopAt(view.frame - stride), arrowright: stopAt(view.frame + stride),
    home: stopAt(0), end: stopAt(frameCount() - 1), g: toggleGhosts, c: toggleCurves, r: resetCamera,
    w: nudge(0, 1), s: nudge(0, -1), a: nudge(1, 0), d: nudge(-1, 0), "+": closer, "=": closer, "-": () => moveCamera({ zoom: 1.1 }),
  };
  const action = actions[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});
// A clicked button gives up the focus, so that Space plays instead of pressing it again.
addEventListener("click", ({ target, detail }) => {
  if (detail && target instanceof HTMLElement && target.matches("button, summary")) target.blur();
});

follow();
