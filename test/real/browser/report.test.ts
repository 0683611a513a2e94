import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { HOSTILE, hostileNight, longNight } from "../../../packages/views/test/night.ts";
import { project } from "../../support/project.ts";

const SCREENS = { desktop: { width: 1040, height: 800 }, phone: { width: 360, height: 740 } };

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
afterAll(() => browser.close());

const withLedger = (text) => project({ git: false, files: { ".mission/ledger.jsonl": text } });

/** Writes the report with the CLI, and opens it on both screens in both schemes. Gives the page, still open. */
async function opened(name, made, ...args) {
  const file = join(made.out, "report.html");
  expect(made.mission("report", "--out", file, ...args).status).toBe(0);
  expect(statSync(file).size).toBeLessThan(5_000_000);
  const page = await browser.newPage({ offline: true });
  onTestFinished(() => page.close());
  const [requests, complaints, backgrounds] = [[], [], new Set()];
  page.on("request", (request) => requests.push(request.url()));
  for (const kind of ["console", "pageerror", "dialog"])
    page.on(kind, (what) => complaints.push(what.text?.() ?? kind));
  await page.goto(pathToFileURL(file).href);
  for (const [screen, size] of Object.entries(SCREENS)) {
    for (const colorScheme of ["light", "dark"]) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(size.width);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      const path = process.env.SCREENSHOTS && join(process.env.SCREENSHOTS, `${name}-${screen}-${colorScheme}.png`);
      if (path) await page.screenshot({ path, fullPage: true });
    }
  }
  expect(backgrounds.size).toBe(2);
  expect(requests).toEqual([pathToFileURL(file).href]);
  expect(complaints).toEqual([]);
  return page;
}

it("shows an empty ledger", async () => {
  const page = await opened("empty", withLedger(""));
  expect(await page.locator(".verdict").innerText()).toMatch(/Not started.*mission init/s);
});

it("shows the demo, and opens its timeline by keyboard", async () => {
  const made = project({ git: false });
  const said = execFileSync(process.execPath, ["examples/demo/run.mjs"], {
    env: made.env,
    encoding: "utf8",
    stdio: "pipe",
  });
  const page = await opened("demo", made, "-C", /is in (.*)/.exec(said)[1]);
  expect(await page.locator(".verdict h2").innerText()).toBe("Blocked: gaps-held");
  const chart = page.getByRole("img", { name: /^lint-findings went from/ });
  expect(await chart.locator("svg").textContent()).toContain("target == 0");
  const line = chart.locator('path[stroke="var(--accent)"]').first();
  expect(await line.evaluate((path) => getComputedStyle(path).stroke)).toMatch(/^rgb/);

  const sprint = page.locator(".timeline .sprint").first();
  expect(await sprint.locator("dl").isVisible()).toBe(false);
  for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  expect(await sprint.locator("dl").isVisible()).toBe(true);
  expect(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle)).toBe("solid");
});

it("shows 5,000 sprints, and says what it summarised", async () => {
  const page = await opened("long", withLedger(longNight(5000).text));
  expect(await page.locator(".tiles").innerText()).toMatch(/Sprints\s+5000/);
  expect(await page.locator("footer").innerText()).toMatch(/What this report summarised.*lowest and highest/s);
});

it("shows hostile words as text, those of a session too", async () => {
  const made = withLedger(hostileNight().text);
  const session = (...args) => expect(made.mission("session", ...args, "--session", "s1").status).toBe(0);
  session("set", "--text", HOSTILE);
  session("verdict", "on-track");
  session("verdict", "drifted", "--cause", HOSTILE);
  const page = await opened("hostile", made);
  expect(await page.locator("script, img, a").count()).toBe(0);
  expect(await page.locator("h1").innerText()).toContain("<script>alert(1)</script>");
  expect(await page.getByRole("region", { name: "Drift verdicts" }).innerText()).toContain("drifted in 1 of 2 retros");
  expect(await page.getByRole("img", { name: /^Grades of size/ }).count()).toBe(1);
});
