// Stands in for VS Code: activates the extension, runs one command, and prints a JSON list of what the extension did.
// Its argument is JSON: { command, file, settings, trusted, cancel }.
"use strict";

const Module = require("node:module");

const { command, file, settings, trusted, cancel } = JSON.parse(process.argv[2]);
/** @type {unknown[][]} */
const events = [];
/** @type {Map<string, () => Promise<void>>} */
const commands = new Map();

/** @type {(name: string) => (...details: unknown[]) => number} */
const record = (name) => (...details) => events.push([name, ...details]);

const cancellation = {
  isCancellationRequested: cancel,
  /** @param {() => void} listener */
  onCancellationRequested(listener) {
    if (cancel) setImmediate(listener);
    return { dispose() {} };
  },
};

const vscode = {
  ProgressLocation: {},
  ViewColumn: { Beside: "beside" },
  Uri: { file: String },
  commands: { registerCommand: commands.set.bind(commands), executeCommand: record("execute") },
  workspace: {
    isTrusted: trusted,
    getConfiguration: () => new Map(Object.entries(settings)),
    onDidChangeConfiguration() {},
  },
  window: {
    activeTextEditor: file && {
      document: { languageId: "anim", uri: { scheme: "file", fsPath: file }, isDirty: true, save: record("save") },
    },
    createOutputChannel: () => ({ append: record("output"), appendLine: record("output"), show: record("show") }),
    showErrorMessage: record("error"),
    showInformationMessage: record("information"),
    /** @type {(options: object, task: (progress: object, token: object) => unknown) => unknown} */
    withProgress: (_options, task) => task({}, cancellation),
  },
};

class LanguageClient {
  /** @param {unknown[]} details */
  constructor(...details) {
    this.start = async () => events.push(["start", details[2]]);
    this.stop = async () => events.push(["stop"]);
    this.isRunning = () => true;
  }
}

/** @type {Record<string, object>} */
const standIns = { vscode, "vscode-languageclient/node": { LanguageClient } };
Module.prototype.require = new Proxy(Module.prototype.require, {
  apply: (original, module, [name]) => standIns[name] ?? original.call(module, name),
});

async function main() {
  const extension = require("../../editors/vscode/extension.js");
  await extension.activate(/** @type {any} */ ({ subscriptions: [] }));
  const handler = commands.get(command);
  if (!handler) throw new Error(`${command} is not registered`);
  await handler();
  await extension.deactivate();
  console.log(JSON.stringify(events));
}

main();
