// The VS Code extension: keeps `anim lsp` running, and renders the script in the active editor.
"use strict";

const { spawn } = require("node:child_process");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @returns {string} */
function program() {
  return vscode.workspace.getConfiguration("anim").get("path") || "anim";
}

/** @param {unknown} error */
function reportNotStarted(error) {
  const reason = error instanceof Error ? error.message : String(error);
  vscode.window.showErrorMessage(`Cannot start ${program()}: ${reason}. Install anim, or set anim.path.`);
}

class Server {
  /** @type {LanguageClient | undefined} */
  #client;
  /** Starts and stops take turns, so that two servers never run at once. */
  #queue = Promise.resolve();
  #output;

  /** @param {vscode.OutputChannel} output */
  constructor(output) {
    this.#output = output;
  }

  /** @returns {Promise<void>} */
  restart() {
    this.#queue = this.stop().then(() => this.#start()).catch(reportNotStarted);
    return this.#queue;
  }

  /** @returns {Promise<void>} */
  stop() {
    this.#queue = this.#queue
      .then(() => (this.#client?.isRunning() ? this.#client.stop() : undefined))
      .catch((error) => this.#output.appendLine(`The language server did not stop in good order: ${error}`));
    return this.#queue;
  }

  /** @returns {Promise<void>} */
  #start() {
    const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "anim", scheme }));
    const command = { command: program(), args: ["lsp"] };
    this.#client = new LanguageClient("anim", "anim", command, { documentSelector, outputChannel: this.#output });
    return this.#client.start();
  }
}

/**
 * Runs anim to its end, copying what it says to `output`. Rejects if it cannot start.
 * @param {string[]} args
 * @param {string} folder
 * @param {vscode.OutputChannel} output
 * @param {vscode.CancellationToken} cancellation
 * @returns {Promise<{ status: number | null, printed: string }>}
 */
function run(args, folder, output, cancellation) {
  return new Promise((resolve, reject) => {
    const child = spawn(program(), args, { cwd: folder, stdio: ["ignore", "pipe", "pipe"] });
    const listener = cancellation.onCancellationRequested(() => child.kill("SIGINT"));
    let printed = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => output.append(text));
    child.on("error", reject);
    child.on("close", (status) => {
      listener.dispose();
      resolve({ status, printed });
    });
  });
}

/**
 * Opens a still beside the script, and names any other result.
 * @param {string} file
 */
async function showResult(file) {
  if (/^[^#%]*\.(png|gif)$/i.test(path.basename(file))) {
    await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), vscode.ViewColumn.Beside);
  } else {
    vscode.window.showInformationMessage(`Rendered ${file}`);
  }
}

/**
 * Saves the active script and renders it into its own folder.
 * @param {vscode.OutputChannel} output
 * @param {string[]} flags
 * @returns {Promise<void>}
 */
async function render(output, flags) {
  const document = vscode.window.activeTextEditor?.document;
  if (!vscode.workspace.isTrusted) {
    vscode.window.showErrorMessage("Rendering needs a trusted workspace.");
    return;
  }
  if (document?.languageId !== "anim" || document.uri.scheme !== "file" || (document.isDirty && !(await document.save()))) {
    vscode.window.showErrorMessage("Rendering needs a saved .anim file in the active editor.");
    return;
  }
  const file = document.uri.fsPath;
  const folder = path.dirname(file);
  /** @type {string[]} */
  const settings = vscode.workspace.getConfiguration("anim", document.uri).get("renderArguments") ?? [];
  const title = `Rendering ${path.basename(file)}`;
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  output.appendLine(title);
  await vscode.window.withProgress(options, async (_progress, cancellation) => {
    const done = await run(["render", file, ...flags, ...settings], folder, output, cancellation).catch(reportNotStarted);
    if (!done || cancellation.isCancellationRequested) return;
    if (done.status === 0) {
      // The script's own prints come first.
      await showResult(path.resolve(folder, done.printed.trimEnd().split("\n").at(-1) ?? ""));
    } else {
      output.show(true);
      vscode.window.showErrorMessage(`${title} failed: the output panel says why.`);
    }
  });
}

/** @type {Server | undefined} */
let server;

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
async function activate(context) {
  const output = vscode.window.createOutputChannel("anim");
  server = new Server(output);
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("anim.render", () => render(output, [])),
    vscode.commands.registerCommand("anim.renderDraft", () => render(output, ["--draft"])),
    vscode.commands.registerCommand("anim.restartServer", () => server?.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("anim.path") && server?.restart()),
  );
  await server.restart();
}

/** @returns {Promise<void>} */
async function deactivate() {
  await server?.stop();
}

module.exports = { activate, deactivate };
