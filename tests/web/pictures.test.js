import assert from "node:assert/strict";
import { test } from "node:test";
import { button, fixture, newPage, openModel, panel, reportAfter, sample, sees, serveSite } from "./harness.js";

const site = await serveSite();

async function openApp(t, model) {
  const page = await newPage(t);
  await page.goto(site.url);
  return { page, report: await openModel(page, model) };
}

const selection = (page) => panel(page, "commands").locator("h2").innerText();

test("selecting an operator in one picture selects it in all, and shows its commands", async (t) => {
  const { page, report } = await openApp(t, sample("keyword_spotter"));
  await page.locator(".node", { hasText: "#1 " }).click();
  assert.equal(await selection(page), "#1 DEPTHWISE_CONV_2D");
  await sees(panel(page, "layers"), `#1 DEPTHWISE_CONV_2D: ${report.operators[1].cycles.toLocaleString("en")} cycles`);
  assert.notEqual(await page.locator("lateen-arena .band").getAttribute("d"), "");
  await page.locator(".steps pre").first().waitFor();
  assert.match(await page.locator(".steps").textContent(), /OP_DEPTHWISE/);
  assert.doesNotMatch(await page.locator(".steps").textContent(), /OP_CONV/);

  await page.locator("lateen-layers svg").press("ArrowRight");
  assert.equal(await selection(page), "#2 CONV_2D");
  const { width } = await page.locator("lateen-layers svg").boundingBox();
  await page.locator("lateen-layers svg").click({ position: { x: width - 15, y: 60 } });
  assert.match(await selection(page), /SOFTMAX/);
  await page.locator(".node", { hasText: "SOFTMAX" }).waitFor();
  await page.locator("lateen-arena svg").click({ position: { x: 64, y: 140 } });
  assert.equal(await selection(page), "#0 CONV_2D");
});

test("a point of the curve picks that plan", async (t) => {
  const { page, report } = await openApp(t, sample("mobilenet"));
  assert.ok(report.curve.length > 1);
  const picked = await reportAfter(page, () => button(page, "Use the plan").first().press("Enter"));
  assert.equal(picked.memory.sramBytes, report.curve[0].sramBytes);
  // Only the plan in use is priced from its commands. The others have the scheduler's rougher estimate.
  assert.ok(Math.abs(picked.cycles / report.curve[0].cycles - 1) < 0.1);
  const fastest = await reportAfter(page, () => button(page, "Use the plan").last().click());
  assert.equal(fastest.memory.sramBytes, picked.curve.at(-1).sramBytes);
  assert.ok(fastest.cycles < picked.cycles);
  assert.equal((await openModel(page, sample("resnet"))).system.sramBudget, null);
});

test("a graph of 1,000 operators draws only what is in view, and pans, zooms and searches", async (t) => {
  const { page, report } = await openApp(t, fixture("thousand_operators.tflite"));
  assert.equal(report.operators.length, 1000);
  await page.locator(".node").first().waitFor();
  assert.ok((await page.locator(".node").count()) < 50);

  await page.getByLabel("Find an operator").fill("add");
  await page.keyboard.press("Enter");
  await sees(panel(page, "graph"), "2 of 250");
  await page.getByLabel("Find an operator").fill("#999");
  await page.locator(".node", { hasText: "#999 " }).waitFor();

  const view = () =>
    page.locator("svg.graph > g").evaluate(({ transform }) => {
      const { a, f } = transform.baseVal.consolidate().matrix;
      return { scale: a, y: f };
    });
  const before = await view();
  await page
    .locator("svg.graph")
    .dragTo(page.locator("svg.graph"), { sourcePosition: { x: 20, y: 20 }, targetPosition: { x: 20, y: 120 } });
  assert.equal(Math.round((await view()).y - before.y), 100);
  await button(page, "Zoom in").click();
  assert.equal((await view()).scale, 1.5 * before.scale);
  await panel(page, "graph").getByRole("button", { name: "Fit" }).click();
  assert.ok((await page.locator("svg.graph *").count()) < 10);
});
