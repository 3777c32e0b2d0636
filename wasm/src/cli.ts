#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { instantiate } from "./core.js";
import { nodeHost } from "./node-host.js";

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const { core } = await instantiate(new WebAssembly.Module(readFileSync(new URL("lateen.wasm", import.meta.url))));
process.exitCode = core.runCommandLine(process.argv.slice(2), nodeHost);
