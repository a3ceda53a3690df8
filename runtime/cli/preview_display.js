// Brings the document up to date with the state.
import { showCamera } from "./preview_camera.js";
import { frameCount, state, view } from "./preview_client.js";
import { curves, showCurveValues } from "./preview_curves.js";
import { part, write } from "./preview_dom.js";
import { showParams } from "./preview_params.js";
import { cache, drawPicture } from "./preview_pictures.js";
import { along, showRuler } from "./preview_timeline.js";

export function showFrame() {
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

export function showState() {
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
