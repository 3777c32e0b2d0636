// WebAssembly and native builds give the same files. LATEEN_SWEEP=1 takes every shared model and case.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { catalogue, createCompiler, loadModule } from "lateen";
import { assertSameBytes, NATIVE, newFolder } from "../web/harness.js";

const SHARED = "../shared";
const skip = !existsSync(SHARED) && `${SHARED} is absent`;
const { compile } = createCompiler({ loadModule });
const accelerators = (await catalogue()).accelerators.map(({ name }) => name);

const modelsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => /\.(tflite|tosa)$/.test(name))
    .map((name) => `${folder}/${name}`);
const oneIn = (step, paths) => paths.filter((_, index) => process.env.LATEEN_SWEEP || index % step === 0);

async function assertIdentical(path, turn) {
  const accelerator = accelerators[turn % accelerators.length];
  const optimise = turn % 5 === 4 ? "Size" : "Performance";
  const folder = newFolder();
  execFileSync(NATIVE, [path, "--accelerator-config", accelerator, "--optimise", optimise, "--output-dir", folder], {
    stdio: "pipe",
  });
  const { files } = await compile(readFileSync(path), { name: basename(path), accelerator, optimise });
  assert.deepEqual(files.map(({ name }) => name).sort(), readdirSync(folder).sort());
  for (const { name, bytes } of files)
    assertSameBytes(bytes, readFileSync(`${folder}/${name}`), `${accelerator}: ${name}s`);
}

test("the samples, on every accelerator", async () => {
  assert.equal(accelerators.filter((name) => name.includes("u85")).length, 5);
  for (const path of modelsIn("build/samples"))
    for (const turn of accelerators.keys()) await assertIdentical(path, turn);
});

for (const [folder, step] of Object.entries({ models: 5, cases: 4, tosa: 3 })) {
  test(`the shared ${folder}, on the accelerators in turn`, { skip }, async () => {
    for (const [turn, path] of oneIn(step, modelsIn(`${SHARED}/${folder}`)).entries())
      await assertIdentical(path, turn);
  });
}

test("MobileNetV2 compiles in under 256 MiB, with every report", { skip }, async () => {
  const limited = createCompiler({ loadModule, memoryLimit: 255 << 20 });
  const model = readFileSync(`${SHARED}/models/mobilenet_v2_int8.tflite`);
  const { report } = await limited.compile(model, { reports: ["layers", "html", "debug", "c"] });
  assert.equal(report.operatorCounts.cpu, 0);
});
