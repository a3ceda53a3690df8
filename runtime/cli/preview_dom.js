// Small helpers for the page. Whatever comes from the script enters the document as text, never as markup.

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const canvas = /** @type {HTMLCanvasElement} */ (part("picture"));
export const ghostStep = /** @type {HTMLInputElement} */ (part("ghost-step"));

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]} */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return Object.assign(element, properties);
}

/** Leaves equal text alone, so that a selection in it survives. @param {string} id @param {string} text */
export function write(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

/** @param {HTMLCanvasElement} surface */
export const pen = (surface) => /** @type {CanvasRenderingContext2D} */ (surface.getContext("2d"));
/** @param {number} x @param {number} low @param {number} high */
export const clamp = (x, low, high) => Math.max(low, Math.min(high, x));
/** @param {number} x @param {number} digits */
export const rounded = (x, digits) => Number(x.toPrecision(digits));
/** The least of 1, 2, 5, 10, 20 ... that reaches x. @param {number} x */
export function roundUp(x) {
  const decade = 10 ** Math.floor(Math.log10(x));
  return rounded(decade * ([1, 2, 5].find((factor) => factor * decade >= x) ?? 10), 1);
}
/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
