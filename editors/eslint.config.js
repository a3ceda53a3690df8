// For every JavaScript file of the project: `make lint-js` runs eslint from the top folder.
"use strict";

const js = require("@eslint/js");
const globals = require("globals");

const TREE_SITTER = "alias blank choice field grammar optional prec repeat repeat1 reserved seq sym token".split(" ");

module.exports = [
  { ignores: ["build/"] },
  js.configs.recommended,
  {
    languageOptions: { sourceType: "commonjs", globals: globals.node },
    rules: {
      eqeqeq: "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["runtime/cli/*.js"],
    languageOptions: {
      sourceType: "module",
      globals: { ...Object.fromEntries(Object.keys(globals.node).map((name) => [name, "off"])), ...globals.browser },
    },
  },
  {
    files: ["**/grammar.js"],
    languageOptions: { globals: Object.fromEntries(TREE_SITTER.map((name) => [name, "readonly"])) },
  },
];
