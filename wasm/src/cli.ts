#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import createCommand from "./command.mjs";
import { instantiate } from "./instance.js";
import { nodeHost } from "./node-host.js";

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

// Most runs are too short to repay V8's optimising compiler, so keep it for the hottest functions.
setFlagsFromString("--wasm-tiering-budget=60000000");

const module = new WebAssembly.Module(readFileSync(new URL("command.wasm", import.meta.url)));
const { core } = await instantiate(createCommand, module);
process.exitCode = core.runCommandLine(process.argv.slice(2), nodeHost);
