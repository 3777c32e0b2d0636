import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../../scripts/web/server.ts";
import {
  assertSameBytes,
  compileNatively,
  download,
  newPage,
  panel,
  reportAfter,
  sample,
  sees,
  serveSite,
} from "./harness.js";

/** Opens a page beside the sample models, on another origin than the script's. */
async function openHost(t, body) {
  const [site, host] = [await serveSite(t), await serve("build/samples")];
  t.after(host.close);
  host.overrides.set(
    "index.html",
    `<!doctype html><script type="module" src="${site.url}lateen-compiler.js"></script>${body}`,
  );
  const page = await newPage(t);
  await page.goto(host.url);
  return { page, site, host };
}

test("several elements from another origin each follow their own attributes", async (t) => {
  const { page, site } = await openHost(
    t,
    `<lateen-compiler id="a" model="resnet.tflite" accelerator="ethos-u55-32" panels="verdict"></lateen-compiler>
     <lateen-compiler id="b" sample="keyword_spotter" board="openmv-ae3" panels="verdict layers"></lateen-compiler>`,
  );
  const [a, b] = [page.locator("#a"), page.locator("#b")];
  await sees(b, "Fits the OpenMV AE3");
  const expected = compileNatively(sample("resnet"), "--accelerator-config", "ethos-u55-32");
  assertSameBytes((await download(page, "Download model", a)).bytes, expected);
  const panels = await b.locator("[data-panel]").evaluateAll((all) => all.map(({ dataset }) => dataset.panel));
  assert.deepEqual(panels, ["verdict", "layers"]);

  const report = await reportAfter(page, () =>
    a.evaluate((element) => element.setAttribute("accelerator", "ethos-u65-512")),
  );
  assert.deepEqual([report.network, report.system.accelerator], ["resnet", "ethos-u65-512"]);
  assert.equal(site.requests.filter((path) => path.endsWith(".wasm")).length, 1);
  assert.deepEqual(await page.evaluate(() => [crossOriginIsolated, location.hash, localStorage.length]), [
    false,
    "",
    0,
  ]);
});

test("WebAssembly loads only once a model comes into view", async (t) => {
  const { page, site } = await openHost(
    t,
    `<lateen-compiler></lateen-compiler><div style="height: 5000px"></div>
     <lateen-compiler id="far" model="resnet.tflite"></lateen-compiler>`,
  );
  await sees(page, "Drop a model here");
  await page.waitForLoadState("networkidle");
  assert.deepEqual(
    site.requests.filter((path) => !path.endsWith(".js")),
    [],
  );
  await reportAfter(page, () => page.locator("#far").scrollIntoViewIfNeeded());
});

test("styles pass neither in nor out", async (t) => {
  const { page } = await openHost(
    t,
    `<style>* { color: red !important; font: italic 40px cursive !important; text-transform: uppercase } h2 { display: none }</style>
     <p class="card">Outside</p><lateen-compiler></lateen-compiler>`,
  );
  const styleOf = (locator, ...names) =>
    locator.evaluate((node, names) => names.map((name) => getComputedStyle(node)[name]), names);
  await sees(page, "Drop a model here");
  const inside = await styleOf(page.locator(".welcome"), "color", "fontSize", "fontStyle", "textTransform");
  assert.deepEqual(inside, ["rgb(23, 35, 41)", "14px", "normal", "none"]);
  assert.deepEqual(await styleOf(page.getByText("Outside"), "borderTopWidth", "display"), ["0px", "block"]);
});

test("an INI file comes from an attribute, and a missing file is an error event", async (t) => {
  const { page, host } = await openHost(t, `<lateen-compiler panels="verdict"></lateen-compiler>`);
  host.overrides.set("my.ini", "[System_Config.Mine]\ninherit=System_Config.Ethos_U55_Deep_Embedded\ncore_clock=77e6");
  const set = (attributes) => () =>
    page.locator("lateen-compiler").evaluate((element, attributes) => {
      for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    }, attributes);
  const report = await reportAfter(page, set({ model: "resnet.tflite", config: "my.ini", "system-config": "Mine" }));
  assert.equal(report.system.coreClock, 77e6);
  await assert.rejects(reportAfter(page, set({ model: "absent.tflite" })), /absent\.tflite: its server answered 404/);
  await panel(page, "error").waitFor();
  await reportAfter(page, set({ model: "resnet.tflite" }));
  await assert.rejects(reportAfter(page, set({ config: "absent.ini" })), /absent\.ini: its server answered 404/);
});

test("the example page works", async (t) => {
  const page = await newPage(t);
  await page.goto(`${(await serveSite(t)).url}embed.html`);
  await sees(page, "Fits the Grove Vision AI V2");
  await page.locator(".node").first().waitFor();
});
