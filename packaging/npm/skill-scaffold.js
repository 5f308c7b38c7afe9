#!/usr/bin/env node
// Starts the binary in this platform's package.
"use strict";

const { spawn } = require("node:child_process");

const platformPackage = `skill-scaffold-${process.platform}-${process.arch}`;

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function binary() {
  // An npm that ignores `libc` installs both Linux packages. The musl binary is static, so it runs on either system.
  for (const name of [`${platformPackage}-musl`, platformPackage]) {
    try {
      return require.resolve(`${name}/bin/skill${process.platform === "win32" ? ".exe" : ""}`);
    } catch {
      continue;
    }
  }
  const onMusl = process.platform === "linux" && !process.report.getReport().header.glibcVersionRuntime;
  return fail(`the package ${platformPackage}${onMusl ? "-musl" : ""} is missing; install it beside skill-scaffold`);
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
