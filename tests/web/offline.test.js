import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { LAUNCH_OPTIONS } from "../../scripts/web/browser.ts";
import {
  assertSameBytes,
  button,
  compileNatively,
  download,
  newFolder,
  newPage,
  sample,
  sees,
  serveSite,
} from "./harness.js";

async function visit(page, site) {
  await page.goto(site.url);
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
}

async function assertCompilesSample(page) {
  await button(page, "Small ResNet").click();
  assertSameBytes((await download(page, "Download model")).bytes, compileNatively(sample("resnet")));
  await page.locator(".node").first().waitFor();
}

test("after one visit the app can be installed, and works with its server gone", async (t) => {
  const site = await serveSite(t);
  // Chromium installs nothing from a private window.
  const context = await chromium.launchPersistentContext(newFolder(), LAUNCH_OPTIONS);
  t.after(() => context.close());
  const page = await context.newPage();
  await visit(page, site);
  const devTools = await context.newCDPSession(page);
  assert.deepEqual((await devTools.send("Page.getInstallabilityErrors")).installabilityErrors, []);

  site.close();
  await context.setOffline(true);
  await page.reload();
  await assertCompilesSample(page);
});

test("a new version replaces the cached one, and leaves nothing of it", async (t) => {
  const site = await serveSite(t);
  const page = await newPage(t, { serviceWorkers: "allow" });
  await visit(page, site);
  const cached = () =>
    page.evaluate(async () => {
      const lists = await Promise.all((await caches.keys()).map(async (name) => (await caches.open(name)).keys()));
      return lists.flat().map(({ url }) => url);
    });
  const before = await cached();

  const built = (name) => readFileSync(`build/site/${name}`, "utf8");
  site.overrides.set("index.html", built("index.html").replace("<h1>Lateen", "<h1>Next Lateen"));
  site.overrides.set("sw.js", built("sw.js").replace(/(index\.html.,revision:.)\w+/, "$1next"));
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await button(page, "Reload to use it").click();
  await sees(page, "Next Lateen");
  const after = await cached();
  assert.equal(after.length, before.length);
  assert.equal(after.filter((url) => !before.includes(url)).length, 1);
  await assertCompilesSample(page);
});

test("the policy stops a request to another origin", async (t) => {
  const [site, other] = [await serveSite(t), await serveSite(t)];
  const page = await newPage(t);
  page.context().removeAllListeners("console");
  await page.goto(site.url);
  await assert.rejects(page.evaluate((url) => fetch(url), other.url));
  assert.deepEqual(other.requests, []);
});

test("the single file works alone, from file://", async (t) => {
  const path = `${newFolder()}/lateen.html`;
  copyFileSync("build/site/lateen.html", path);
  const page = await newPage(t, { offline: true });
  await page.goto(`file://${path}`);
  await assertCompilesSample(page);
  await button(page, "Verify").click();
  await sees(page, "Verified.");
});
