// The lanes that plot the script's signals of time.
import { state } from "./preview_client.js";
import { showFrame } from "./preview_display.js";
import { clamp, make, part, pause, rounded } from "./preview_dom.js";
import { along } from "./preview_timeline.js";
/** @import { Curve } from "./preview_client.js" */

export const curves = { run: -1, times: /** @type {number[]} */ ([]), list: /** @type {Curve[]} */ ([]), fetching: false };

export async function fetchCurves() {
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
export function showCurveValues(seconds) {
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
