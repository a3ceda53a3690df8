// Prints, as JSON, the errors that Khronos' validator finds in each file named.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const validator = createRequire(path.join(__dirname, "../../editors/package.json"))("gltf-validator");

/** @param {string} file */
async function errorsIn(file) {
  /** @type {{issues: {messages: {severity: number}[]}}} */
  const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)));
  return [file, report.issues.messages.filter((message) => message.severity === 0)];
}

Promise.all(process.argv.slice(2).map(errorsIn)).then((found) => console.log(JSON.stringify(Object.fromEntries(found))));
