// The page of `anim preview`: binds the pointer and the keys, and starts to follow the server.
import { moveCamera, resetCamera } from "./preview_camera.js";
import { follow, frameCount, paramOutbox, state, view } from "./preview_client.js";
import { showFrame, showState } from "./preview_display.js";
import { canvas, clamp, ghostStep, part, pause, write } from "./preview_dom.js";
import { play, seek } from "./preview_timeline.js";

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
