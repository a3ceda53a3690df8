// Reads a JSON list of scripts, and prints what vscode-textmate makes of each: its tokens as [text, innermost scope],
// and how many rules are still open at its end.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const GRAMMAR = path.join(__dirname, "../../editors/vscode/syntaxes/anim.tmLanguage.json");

/**
 * @param {textmate.IGrammar} grammar
 * @param {string} script
 * @returns {{ tokens: string[][], open: number }}
 */
function tokenize(grammar, script) {
  const tokens = [];
  let state = textmate.INITIAL;
  for (const line of script.split("\n")) {
    const result = grammar.tokenizeLine(line, state);
    for (const { startIndex, endIndex, scopes } of result.tokens) {
      const text = line.slice(startIndex, endIndex).trim();
      if (text) tokens.push([text, scopes[scopes.length - 1].replace(/\.anim$/, "")]);
    }
    state = result.ruleStack;
  }
  return { tokens, open: state.depth - 1 };
}

async function main() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(GRAMMAR, "utf8"), GRAMMAR),
  });
  const grammar = await registry.loadGrammar("source.anim");
  if (!grammar) throw new Error(`${GRAMMAR} did not load`);
  /** @type {string[]} */
  const scripts = JSON.parse(fs.readFileSync(0, "utf8"));
  console.log(JSON.stringify(scripts.map((script) => tokenize(grammar, script))));
}

main();
