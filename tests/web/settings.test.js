import assert from "node:assert/strict";
import { test } from "node:test";
import { catalogue } from "lateen";
import { decodeLink, encodeLink } from "../../web/src/state/links.ts";
import { resolve, systemOptions, withSystem } from "../../web/src/state/settings.ts";
import { button, field, newPage, openModel, reportAfter, sample, sees, serveSite } from "./harness.js";

const site = await serveSite();

// As release 0.1 wrote it. Every later release must read it the same.
const VERSION_1 =
  "v=1&board=corstone-300&accelerator=ethos-u55-64&system-config=Slow&memory-mode=Sram_Only&arena-cache-size=300000" +
  "&optimise=Size&exact=true&output-format=tflite&sample=resnet&config-name=my+board.ini&config-text=%5BSystem_Config" +
  ".Slow%5D%0Ainherit%3DSystem_Config.Ethos_U55_Deep_Embedded%0Acore_clock%3D50e6";

test("a version 1 link keeps its meaning", () => {
  const link = decodeLink(VERSION_1);
  assert.deepEqual(link, {
    sample: "resnet",
    settings: {
      board: "corstone-300",
      accelerator: "ethos-u55-64",
      systemConfig: "Slow",
      memoryMode: "Sram_Only",
      arenaCacheSize: 300000,
      optimise: "Size",
      exact: true,
      outputFormat: "tflite",
      config: {
        name: "my board.ini",
        text: "[System_Config.Slow]\ninherit=System_Config.Ethos_U55_Deep_Embedded\ncore_clock=50e6",
      },
    },
  });
  assert.deepEqual(decodeLink(encodeLink(link)), link);
  assert.equal(decodeLink("section-2"), undefined);
});

test("version 1 opens from a link and from storage, and a later version is declined", async (t) => {
  const page = await newPage(t);
  await page.goto(`${site.url}#${VERSION_1}`);
  await sees(page, "Ethos-U55-64 at 50 MHz");

  await page.evaluate((text) => localStorage.setItem("lateen-settings", text), "v=1&board=openmv-ae3&optimise=Size");
  await page.goto(site.url);
  assert.equal(await field(page, "Board").inputValue(), "openmv-ae3");
  assert.equal(await field(page, "Goal").inputValue(), "Size");

  await page.goto(`${site.url}#v=2&board=corstone-300`);
  await sees(page, "come from a newer Lateen");
  assert.equal(await field(page, "Board").inputValue(), "openmv-ae3");
});

test("settings outlive the visit, and the copied link opens them elsewhere", async (t) => {
  const page = await newPage(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.goto(site.url);
  await field(page, "Board").selectOption("nxp-imx93");
  await button(page, "Small ResNet").click();
  await button(page, "Copy a link").click();
  await sees(page, "Copied");
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await page.goto(site.url);
  assert.equal(await field(page, "Accelerator").inputValue(), "ethos-u65-256");

  const other = await newPage(t);
  await other.goto(link);
  await sees(other, "Fits the NXP i.MX 93");
});

test("from any board, any accelerator leads to a combination that works", async () => {
  const offered = await catalogue();
  for (const { name: board } of offered.boards) {
    for (const { name: accelerator } of offered.accelerators) {
      const settings = withSystem({ board }, offered, { accelerator });
      const { systemConfig, memoryMode } = systemOptions(settings);
      const entry = offered.combinations.find((c) => c.accelerator === accelerator && c.systemConfig === systemConfig);
      assert.ok(entry.memoryModes.includes(memoryMode), `${board} to ${accelerator}`);
      assert.equal(settings.board === board, resolve({ board }, offered).accelerator === accelerator);
    }
  }
});

test("the menus show what the core uses, and offer a U55 no dedicated SRAM", async (t) => {
  const page = await newPage(t);
  await page.goto(site.url);
  await page.getByText("Memory system and more").click();
  const shown = () =>
    Promise.all(["Accelerator", "System configuration", "Memory mode"].map((name) => field(page, name).inputValue()));
  const used = ({ system }) => [system.accelerator, system.systemConfig, system.memoryMode];
  assert.deepEqual(used(await openModel(page, sample("keyword_spotter"))), await shown());
  assert.doesNotMatch(await field(page, "Memory mode").innerText(), /Dedicated/);
  assert.deepEqual(
    used(await reportAfter(page, () => field(page, "Accelerator").selectOption("ethos-u65-256"))),
    await shown(),
  );
  assert.match(await field(page, "Memory mode").innerText(), /Dedicated/);
});

test("every U85 size and board is offered, and compiles", async (t) => {
  const page = await newPage(t);
  await page.goto(site.url);
  await openModel(page, sample("keyword_spotter"));
  for (const board of ["alif-ensemble-u85", "corstone-320"]) {
    const { system, operatorCounts } = await reportAfter(page, () => field(page, "Board").selectOption(board));
    assert.deepEqual([system.accelerator, operatorCounts.cpu], ["ethos-u85-256", 0]);
  }
  for (const accelerator of [128, 512, 1024, 2048].map((macs) => `ethos-u85-${macs}`)) {
    const { system } = await reportAfter(page, () => field(page, "Accelerator").selectOption(accelerator));
    assert.equal(system.accelerator, accelerator);
  }
});

test("an INI file's error is marked at its line, and the mended file is used", async (t) => {
  const page = await newPage(t);
  await page.goto(site.url);
  await openModel(page, sample("keyword_spotter"));
  const text = (clock) =>
    `\uFEFF; mine\r\n[System_Config.Mine]\r\ninherit=System_Config.Ethos_U55_Deep_Embedded\r\ncore_clock=${clock}\r\n`;
  await page.getByText("Memory system and more").click();
  await page
    .getByLabel("Load INI")
    .setInputFiles({ name: "mine.ini", mimeType: "text/plain", buffer: Buffer.from(text("fast")) });
  assert.equal(await page.locator(".line.bad").innerText(), "4");
  await sees(page.getByRole("dialog"), "core_clock is 'fast'");
  assert.ok(await button(page, "Use this file").isDisabled());

  await page.getByLabel("INI text").fill(text("123e6"));
  const { system } = await reportAfter(page, () => button(page, "Use this file").click());
  assert.deepEqual([system.systemConfig, system.coreClock], ["Mine", 123e6]);

  await button(page, "Edit INI").click();
  const without = await reportAfter(page, () => button(page, "Stop using").click());
  assert.equal(without.system.systemConfig, "Ethos_U55_High_End_Embedded");
});
