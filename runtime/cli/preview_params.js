// A control for each `param`.
import { paramOutbox, state } from "./preview_client.js";
import { make, part, roundUp, rounded, write } from "./preview_dom.js";
/** @import { Param, Value } from "./preview_client.js" */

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

export function showParams() {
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
