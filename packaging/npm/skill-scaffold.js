#!/usr/bin/env node
// Starts the binary in this platform's package, which npm chose from the optional dependencies.
"use strict";

const { spawn } = require("node:child_process");

const platformPackage = `skill-scaffold-${process.platform}-${process.arch}`;

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function binary() {
  try {
    return require.resolve(`${platformPackage}/bin/skill${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(`the package ${platformPackage} is missing; install it beside skill-scaffold`);
  }
}

// Hints name the command as it was started, which the binary reads from its first argument.
const argv0 = process.argv[1].replace(/\.js$/, "");
const child = spawn(binary(), process.argv.slice(2), { argv0, stdio: "inherit" });

// On a signal the binary rolls back, so wait for it. On Windows it gets Ctrl-C itself, and `kill` would cut it short.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`could not start ${platformPackage}: ${error.message}`));
child.on("exit", (status, signal) => process.exit(status ?? 128 + require("node:os").constants.signals[signal]));
