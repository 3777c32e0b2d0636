import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { NATIVE, newFolder, sample } from "../web/harness.js";

const COMMAND = resolve("build/package/cli.js");

function session(program, commands) {
  const cwd = newFolder();
  copyFileSync(sample("keyword_spotter"), `${cwd}/모델 é.tflite`);
  const results = commands.map((args) => spawnSync(program, args, { cwd, encoding: "utf8" }));
  const files = readdirSync(`${cwd}/out`).map((name) => [name, readFileSync(`${cwd}/out/${name}`, "base64")]);
  return { results: results.map(({ status, stdout, stderr }) => ({ status, stdout, stderr })), files };
}

test("the package's command says and writes what the native one does", () => {
  const commands = [
    ["모델 é.tflite", "--board=corstone-300", "--report", "html", "--output-dir", "out"],
    ["verify", "모델 é.tflite", "out/모델 é_vela.tflite"],
    ["inspect", "out/모델 é_vela.tflite", "--json"],
    ["absent.tflite"],
    ["--no-such-flag"],
    ["--help"],
  ];
  const ours = session(COMMAND, commands);
  assert.deepEqual(
    ours.results.map(({ status }) => status === 0),
    [true, true, true, false, false, true],
  );
  assert.deepEqual(ours, session(NATIVE, commands));
});

test("a folder as the model, or a file as the output folder, gets a message and leaves nothing", () => {
  const cwd = newFolder();
  writeFileSync(`${cwd}/taken`, "");
  for (const [args, message] of [
    [["."], /is a folder/],
    [[sample("resnet"), "--output-dir", "taken"], /Can't write/],
  ]) {
    const { status, stderr } = spawnSync(COMMAND, args, { cwd, encoding: "utf8" });
    assert.equal(status, 1);
    assert.match(stderr, message);
    assert.deepEqual(readdirSync(cwd), ["taken"]);
  }
});
