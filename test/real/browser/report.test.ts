import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { HOSTILE, hostileNight, longNight, Night } from "../../../packages/views/test/night.ts";
import { night } from "../../support/checkouts.ts";
import { project, until } from "../../support/project.ts";
import { killed, met, neverRun, parallel, proposing, stalled } from "../../support/shown-nights.ts";
import { startFirefox } from "./firefox.ts";

const SCREENS = { desktop: { width: 1040, height: 800 }, phone: { width: 360, height: 740 } };

const FOREIGN = 'main script, img, a:not([href^="#sprint-"])';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
afterAll(() => browser.close());

const withLedger = (text) => project({ git: false, files: { ".mission/ledger.jsonl": text } });

/** Runs in the page, with every fold open: what sticks out of the window, or out of its own box. */
function overflowing() {
  const closed = [...document.querySelectorAll("details:not([open])")];
  for (const fold of closed) fold.open = true;
  const found = [...document.querySelectorAll("main *:not(svg *, .lane)")]
    .filter((one) => one.getBoundingClientRect().right > innerWidth || one.scrollWidth > one.clientWidth + 1)
    .map((one) => one.outerHTML.slice(0, 120));
  for (const fold of closed) fold.open = false;
  return found;
}

const verdictOn = (page) => page.locator(".verdict").innerText();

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
      expect(await page.evaluate(overflowing)).toEqual([]);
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

it("shows a night that never ran", async () => {
  expect(await verdictOn(await opened("never-run", neverRun()))).toMatch(/^Not started/);
});

it("shows a night that was killed", async () => {
  const page = await opened("killed", await killed());
  expect(await verdictOn(page)).toMatch(/^Interrupted\s+The run died at about/);
  expect(await page.locator(".sprint").first().innerText()).toContain("interrupted");
  expect(await page.locator(".lane a").last().getAttribute("title")).toContain("interrupted");
  expect(await page.locator("main").innerText()).not.toMatch(/1 open|^open$/m);
});

it("shows a night that stalled, with its question and what it failed on", async () => {
  const page = await opened("stalled", stalled());
  expect(await page.locator(".question").innerText()).toContain("UTC, or local time?");
  expect(await verdictOn(page)).toMatch(/^Stopped making progress.*test\/run\.sh/s);
  expect(await page.locator("#gap-tests").innerText()).toMatch(/sh test\/run\.sh.*FAIL dates/s);
});

it("leads with the proposals that wait, each with its reason, its diff and its commands", async () => {
  const page = await opened("proposing", proposing());
  expect(await verdictOn(page)).toMatch(/^Waiting for a review.*mission accept --all/s);
  const [dependency, assertion] = await page.locator("header .proposal").allInnerTexts();
  expect(dependency).toMatch(/Quoted fields.*\+ +"csv-parse".*mission accept \w{6}.*mission reject \w{6} --reason/s);
  expect(assertion).toMatch(/expects UTC.*-grep -q UTC.*\+grep -q local/s);
  expect(await page.locator("#checks").innerText()).toMatch(/test\/helper.sh\. The judge agreed/);
});

it("shows a night that was met, and opens a sprint by keyboard, by link, from a chart and in print", async () => {
  const page = await opened("met", met());
  expect(await verdictOn(page)).toMatch(/^Done\s/);
  const chart = page.getByRole("group", { name: /^type-errors went from 12 to 0/ });
  expect(await chart.locator("svg").textContent()).toContain("target == 0");
  const line = chart.locator('path[stroke="var(--accent)"]').first();
  expect(await line.evaluate((path) => getComputedStyle(path).stroke)).toMatch(/^rgb/);

  const shown = () => page.locator(".sprint dl:visible").allInnerTexts();
  await page.locator(".sprint summary").first().focus();
  await page.keyboard.press("Enter");
  expect(await shown()).toEqual([expect.stringContaining("src/import.ts")]);
  await page.locator(".verdict a").click();
  await expect.poll(shown).toContainEqual(expect.stringMatching(/broke build.*Not landed/s));
  await chart.locator("a").first().click();
  await expect.poll(shown).toContainEqual(expect.stringContaining("src/types.ts"));

  await page.emulateMedia({ media: "print" });
  const isDrawn = (all) => all.every((one) => one.checkVisibility());
  expect(await page.locator(".sprint dl").evaluateAll(isDrawn)).toBe(true);
});

async function served(made) {
  const { output, child } = made.start(["watch", "--web", "--json"]);
  await until(() => output.stdout.endsWith("\n"));
  const page = await browser.newPage({ viewport: SCREENS.desktop });
  onTestFinished(() => page.close());
  await page.goto(JSON.parse(output.stdout).url);
  return { page, child };
}

it("shows sprints side by side, and follows them live to the end", async () => {
  const made = await parallel();
  await until(() => made.json("status").sprints.every(({ activity }) => activity?.startsWith("Working")));
  const { page, child } = await served(made);
  await opened("running", made);
  for (const gap of made.gaps) expect(await verdictOn(page)).toContain(`Reading the brief\nWorking on ${gap}`);
  for (const [screen, size] of Object.entries(process.env.SCREENSHOTS ? SCREENS : {})) {
    await page.setViewportSize(size);
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `live-${screen}.png`) });
  }
  made.release();
  await expect.poll(() => verdictOn(page), { timeout: 60_000 }).toMatch(/^Done/);
  await made.running.ended;
  child.kill("SIGTERM");
  await page.locator("body.stale").waitFor();

  const lanes = (await opened("parallel", made)).locator(".lane a:first-child");
  const bars = await lanes.evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
  expect(new Set(bars.map(({ top }) => top)).size).toBe(3);
  expect(Math.max(...bars.map(({ left }) => left))).toBeLessThan(Math.min(...bars.map(({ right }) => right)));
});

it("keeps the reader's place, and the folds that they opened, while sprints are added above", async () => {
  const lines = longNight(60).text.split(/(?<=\n)/);
  const made = withLedger(lines.slice(0, 120).join(""));
  const { page } = await served(made);
  const row = page.locator(`#${await page.locator(".sprint").nth(12).getAttribute("id")}`);
  await row.locator("summary").click();
  await row.evaluate((one) => one.scrollIntoView());
  const before = await row.boundingBox();
  appendFileSync(join(made.root, ".mission/ledger.jsonl"), lines.slice(120).join(""));
  await expect.poll(() => page.locator(".sprint").count(), { timeout: 30_000 }).toBe(60);
  expect(await row.locator("dl").isVisible()).toBe(true);
  expect(Math.abs((await row.boundingBox()).y - before.y)).toBeLessThan(2);
});

/** A night with many sprints behind it, whose next one will ask a question. `ask` appends that to the ledger. */
function aboutToAsk() {
  const criteria = [{ id: "dates" }, { id: "size", target: "<= 1" }, { id: "docs" }];
  const story = new Night({ criteria, budget: { sprints: 99 } }, { dates: true, size: 90, docs: true });
  const work = (close) => {
    story.run(undefined, "SPRINT").do(story.step.command);
    story.do({ type: "closeSprint", note: "Dropped a locale", ...close });
    story.world.size -= 1;
  };
  for (let count = 0; count < 24; count++) work();
  const made = withLedger(story.text);
  const ask = () => {
    const before = story.text.length;
    work();
    story.world.dates = false;
    work();
    work({ question: "Are the dates in the export UTC, or local time? ".repeat(12) });
    appendFileSync(join(made.root, ".mission/ledger.jsonl"), story.text.slice(before));
  };
  return { made, ask };
}

const selection = (page) => page.evaluate(() => String(getSelection()));

it("goes on while a command is selected, copies it, and says in the tab that a question waits", async () => {
  const { made, ask } = aboutToAsk();
  const { page, child } = await served(made);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const command = page.locator("#gap-size .command").last();
  await command.click();
  expect(await selection(page)).toBe('mission hint --gap size "…"');
  const before = await command.boundingBox();
  ask();
  await page.locator(".question").waitFor();
  expect(await selection(page)).toBe('mission hint --gap size "…"');
  expect(Math.abs((await command.boundingBox()).y - before.y)).toBeLessThan(2);
  expect(await page.title()).toMatch(/^A question waits/);

  await page.locator(".question .copy").first().click();
  await page.getByText("Copied").waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(made.sh(copied.replace("…", "UTC")).status).toBe(0);
  await page.locator(".question").waitFor({ state: "detached" });
  child.kill("SIGTERM");
  await expect.poll(() => page.title(), { timeout: 30_000 }).toMatch(/^Not live/);
  expect(await page.locator("header").innerText()).not.toContain("· live");
});

it.each([
  ["a link", "#gap-size .tries a >> nth=-1"],
  ["a bar of the lanes", ".lane a >> nth=3"],
  ["a sprint that is pushed into the fold", ".sprint > summary >> nth=-1"],
  ["nothing", undefined],
])("keeps the reader's place on a phone when a question arrives, with the focus on %s", async (_, selector) => {
  const { made, ask } = aboutToAsk();
  const { page } = await served(made);
  await page.setViewportSize(SCREENS.phone);
  const watched = await page.locator(selector ?? ".tiles").elementHandle();
  await watched.evaluate((one, isFocused) => {
    one.scrollIntoView({ block: isFocused ? "center" : "start" });
    if (isFocused) one.focus();
  }, selector !== undefined);
  const before = await watched.boundingBox();
  ask();
  await page.locator(".question").waitFor();
  expect(await watched.evaluate((one) => one === document.activeElement)).toBe(selector !== undefined);
  expect(Math.abs((await watched.boundingBox()).y - before.y)).toBeLessThan(2);

  // Edited in place, it must say what a new page does.
  const text = () => page.locator("main > section").allTextContents();
  // The chart library numbers its classes anew each time that it draws.
  const shown = async () => (await text()).map((one) => one.replace(/zr\d+-cls-\d+/g, "class"));
  const edited = await shown();
  await page.reload();
  expect(edited).toEqual(await shown());
});

it("has what blocks on a phone's first screen, though questions wait too", async () => {
  const criteria = ["dates", "names", "size"].map((id) => ({ id }));
  const story = new Night({ criteria, budget: { sprints: 2 } }, { dates: false, names: false, size: false });
  story.run((gap) => ({ question: `Which of the two rules holds for ${gap}? `.repeat(10), usage: { usd: 0.4 } }));
  const page = await opened("out-of-budget", withLedger(story.text));
  expect(await verdictOn(page)).toMatch(/^Out of budget.*Still failing: dates, names/s);
  expect(await page.title()).toMatch(/^Out of budget · 2 questions wait/);
  const { y, height } = await page.locator(".verdict").boundingBox();
  expect(y + height).toBeLessThan(SCREENS.phone.height);
});

it("follows a link into two closed folds in Firefox", async () => {
  const made = withLedger(longNight(60).text);
  const file = join(made.out, "report.html");
  made.mission("report", "--out", file);
  const send = await startFirefox();
  await send("Navigate", { url: pathToFileURL(file).href });
  const link = await send("FindElement", { using: "css selector", value: ".lane a" });
  const script = `const target = document.querySelector("#earlier " + arguments[0].getAttribute("href"));
    return target.checkVisibility() && Math.abs(target.getBoundingClientRect().top) < innerHeight;`;
  const isInView = () => send("ExecuteScript", { script, args: [link] });
  expect(await isInView()).toBe(false);
  await send("ElementClick", { id: Object.values(link)[0] });
  await expect.poll(isInView, { timeout: 30_000 }).toBe(true);
});

it("cuts and drops nothing on a phone", async () => {
  const criteria = [{ id: `a-${"very-long-".repeat(5)}name`, target: "<= 1000000" }];
  const wide = new Night({ criteria, budget: { sprints: 3 } }, { [criteria[0].id]: 123_456_789.25 });
  wide.run(() => ({ usage: { usd: 1234.5, tokens: 987_654_321 } }));
  const page = await opened("wide", withLedger(wide.text));
  expect(await page.locator(".criteria").innerText()).toContain("<= 1000000");
  expect(await page.locator("#cost").innerText()).toMatch(/Tokens.*2\.96B/s);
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
  expect(await page.locator(FOREIGN).count()).toBe(0);
  expect(await page.locator("h1").innerText()).toContain("<script>alert(1)</script>");
  expect(await page.getByRole("region", { name: "Drift verdicts" }).innerText()).toContain("drifted in 1 of 2 retros");
});

it("shows what agents, checks, commits and diffs hold as text, in a file and live", async () => {
  const criteria = [
    { id: "guide", review: HOSTILE },
    { id: "tests", check: "cat words; false" },
  ];
  const agent = `if [ $MISSION_GAP = guide ]; then cp words '<img src=x>.md'; fi; cp result.json "$MISSION_RESULT"`;
  const files = { words: `${HOSTILE}\n`, "result.json": JSON.stringify({ note: HOSTILE }) };
  const made = night({ criteria, agent, files, mission: { policy: { patience: 2 } } });
  made.mission("hint", HOSTILE);
  expect(made.run()).toBe("stalled");
  for (const page of [await opened("hostile-evidence", made), (await served(made)).page]) {
    expect(await page.locator(FOREIGN).count()).toBe(0);
    for (const part of ["#gap-tests pre", "#gap-guide pre", "#hints q", ".sprint q"])
      expect(await page.locator(part).first().textContent()).toContain("<script>alert(1)</script>");
    expect(await page.locator("#change").innerText()).toContain("<img src=x>.md");
  }
});
