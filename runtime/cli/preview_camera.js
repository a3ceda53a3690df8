// The orbit camera, and its code to copy.
import { cameraOutbox, state } from "./preview_client.js";
import { clamp, part, rounded, write } from "./preview_dom.js";
/** @import { Camera } from "./preview_client.js" */

/** What was last asked of the server, which `state.camera` lags behind. @type {Camera | null} */
let steered = null;
const currentCamera = () => (cameraOutbox.busy && steered) || state.camera;

/** Turns about the target by radians, pans by shares of the picture's height, and scales the distance.
 * @param {{turn?: number[], pan?: number[], zoom?: number}} move */
export function moveCamera({ turn = [0, 0], pan = [0, 0], zoom = 1 }) {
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

export function resetCamera() {
  steered = null;
  if (state.orbit || cameraOutbox.busy) cameraOutbox.send({});
}

export function showCamera() {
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
