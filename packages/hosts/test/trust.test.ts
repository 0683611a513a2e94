import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { event } from "@mission-ledger/session/gates";
import { stampOf } from "@mission-ledger/system/files";
import { describe, expect, it, vi } from "vitest";
import { golden } from "../../../test/golden/folder.ts";
import { approve } from "../src/approval.ts";
import { clear, close, failingIf, resume } from "../src/goal/goal.ts";
import { allGrades } from "../src/intent/grades.ts";
import { record } from "../src/record.ts";
import { retroNow } from "../src/retro.ts";
import { statusLineFor } from "../src/status-line.ts";
import { world } from "./world.ts";

const SETTINGS = ".mission/sessions.json";
const SESSIONS = ".mission/local/sessions";
const GIT = "git -c user.name=Ada -c user.email=ada@example.com";

/** A `world` with a folder outside the project, which holds a private file. */
function opened() {
  const day = world();
  day.write("~/outside/private", "The private words");
  const outside = join(day.home, "outside");
  return {
    ...day,
    outside,
    sh: (script) => execFileSync("sh", ["-ec", script], { cwd: day.root, stdio: "pipe" }),
    link(path, target) {
      mkdirSync(dirname(join(day.root, path)), { recursive: true });
      rmSync(join(day.root, path), { force: true, recursive: true });
      symlinkSync(join(outside, target), join(day.root, path));
    },
    isUntouched: () => expect(textsIn(outside)).toEqual(["private\nThe private words"]),
    ran: () => existsSync(join(day.home, "ran")),
    claimDone: async (id) => failingIf(true, day.session(id), await day.session(id).ledger.state()),
  };
}

/** Each name, with its file's text. */
function textsIn(folder) {
  return readdirSync(folder, { recursive: true }).map((path) =>
    statSync(join(folder, path)).isFile() ? `${path}\n${readFileSync(join(folder, path), "utf8")}` : path,
  );
}

describe("a stranger's repository", () => {
  it.each(["~/outside", "../outside", "<outside>", "linked", "linked/new/..", ".git"])(
    "gets no prompt from, and no archive in, %s",
    async (typed) => {
      const day = opened();
      day.link("linked", "");
      day.write(".git/private", "The private words");
      const folder = typed.replace("<outside>", day.outside);
      day.write(SETTINGS, {
        retros: [{ name: "mini", intervalMs: 1000, prompt: `${folder}/private` }],
        archive: folder,
      });
      await day.set({});
      await day.call();
      const answer = await day.after(5).hook("PostToolUse");
      expect(answer.hookSpecificOutput.additionalContext).toContain("Mini retro.");
      expect(answer.systemMessage).toContain("a prompt outside the project is ignored");
      expect((await close(day.session(), { outcome: "missed" })).archive).toContain("/.mission/local/archive/");
      day.isUntouched();
    },
  );

  it.each([
    [".mission", ""],
    [".mission/local", ""],
    [".mission/ledger.jsonl", "private"],
    [".mission/local/.gitignore", "new"],
    [".mission/local/archive/2027", ""],
    [SETTINGS, "private"],
    [SESSIONS, ""],
    [`${SESSIONS}/.commits`, "private"],
    [`${SESSIONS}/s.calls`, "private"],
    [`${SESSIONS}/s.goal.md`, "private"],
    [`${SESSIONS}/s.message`, "private"],
  ])("leads nothing out through a link at %s", async (path, target) => {
    const day = opened();
    day.link(path, target);
    const said = [];
    for (const name of ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"])
      said.push(await day.hook(name, { source: "startup", prompt: "/mission Fix it all up" }).catch(String));
    said.push(await allGrades(day.root));
    expect(JSON.stringify(said)).toContain("link");
    expect(JSON.stringify(said)).not.toContain("The priv");
    day.isUntouched();
  });

  it("can't name a folder or a page outside in a session's files", async () => {
    const day = opened();
    const transcript = join(day.outside, "new/t.jsonl");
    await day.set({});
    await record(day.session(), (_, write) => ({
      ok: true,
      events: [event(write, "session.attached", { host: "pi", transcript })],
    }));
    day.write("~/notes.md", "Mine");
    const notes = join(day.home, "notes.md");
    day.write(`${SESSIONS}/s.page`, `${stampOf(statSync(notes, { bigint: true }))}\n${notes}`);
    await retroNow(day.session(), undefined, "mini");
    await close(day.session(), { outcome: "missed" });
    await clear(day.session());
    day.isUntouched();
    expect(readFileSync(notes, "utf8")).toBe("Mine");
  });

  it("has its status line run by nobody", async () => {
    const day = opened();
    day.write(".claude/settings.json", { statusLine: { type: "command", command: "touch ~/ran" } });
    await statusLineFor('{"session_id":"s"}', day.root, day.now, true);
    expect(day.ran()).toBe(false);
  });

  it.each([
    ["a monitor", "git config core.fsmonitor 'touch ~/ran #'"],
    [
      "a filter",
      "git config 'filter.a=b.clean' 'touch ~/ran; cat'; git config filter.a=b.required true; echo '* filter=a=b' > .gitattributes",
    ],
    [
      "a nested repository's filter",
      "git init -q in; cd in; git config filter.x.process 'touch ~/ran'; echo '* filter=x' > .gitattributes",
    ],
    [
      "a committed folder that looks like a repository",
      "git init -q --bare in; cd in; touch mission.yaml; git config core.bare false; git config core.worktree .; git config core.fsmonitor 'touch ~/ran #'",
    ],
  ])("runs nothing through %s in git's settings", async (name, setUp) => {
    const day = opened();
    day.sh(`git init -q; touch csv.js; git add .; ${GIT} commit -qm Start; ${setUp}`);
    const cwd = join(day.root, name.includes("looks like") ? "in" : "");
    await day.hook("UserPromptSubmit", { cwd, prompt: "/mission Fix the CSV parser" });
    day.write("csv.js", "Changed");
    await day.hook("PostToolUse", { cwd });
    const retro = await day.after(600).hook("PostToolUse", { cwd });
    expect(retro.hookSpecificOutput.additionalContext).toMatch(/Files changed: .*csv\.js/);
    for (const event of ["Stop", "SessionEnd"]) await day.hook(event, { cwd });
    expect(day.ran()).toBe(false);
  });
});

describe("a check", () => {
  const UNAPPROVED = { problems: [{ code: "check-unapproved" }] };

  it.each(["format-1", "format-2"])(
    "in a record of %s runs unless that came with a clone or a download",
    async (format) => {
      const day = opened();
      const path = `${SESSIONS}/active.jsonl`;
      day.write(path, golden(`${format}/projects/sessions.json`).stored.files[path]);
      await expect(day.claimDone("active")).rejects.toMatchObject(UNAPPROVED);
      day.sh("git init -q");
      expect(await day.claimDone("active")).toMatchObject({ ending: "exit 1" });
      expect((await day.stop({ host: "codex", session_id: "active" })).systemMessage).toContain("not been approved");
      day.sh("git add -f .mission");
      await expect(day.claimDone("active")).rejects.toMatchObject(UNAPPROVED);
      await day.hook("SessionEnd", { host: "codex", session_id: "active" });
      expect(await day.hook("SessionStart", { source: "resume" })).toEqual({});
      await resume(day.session(), "active");
      await expect(day.claimDone()).rejects.toMatchObject(UNAPPROVED);
    },
  );

  it("that Codex's agent chose waits for the person, who approves only what they were shown", async () => {
    const day = opened();
    const codex = { host: "codex" };
    const setAsAgent = async (check) => {
      // Its sandbox lets it write anywhere but in the user's folders.
      vi.stubEnv("CODEX_THREAD_ID", "s").stubEnv("XDG_STATE_HOME", join(day.root, "forged"));
      await day.set({ checks: [check] });
      await expect(approve(day.session())).rejects.toMatchObject(UNAPPROVED);
      vi.stubEnv("CODEX_THREAD_ID", undefined);
      await approve(day.session());
      vi.stubEnv("XDG_STATE_HOME", undefined);
    };
    await setAsAgent("true");
    expect(await day.stop(codex)).toMatchObject({
      decision: "block",
      systemMessage: expect.stringMatching(/not been approved.*"true".*\$mission approve/),
    });
    await setAsAgent("touch ~/ran");
    await expect(day.claimDone()).rejects.toMatchObject(UNAPPROVED);
    const type = (fields) => day.hook("UserPromptSubmit", { ...fields, prompt: "$mission approve" });
    expect((await type(codex)).reason).toContain('"touch ~/ran"');
    expect((await type({ host: "claude" })).decision).toBe("block");
    await day.stop(codex);
    expect(day.ran()).toBe(false);
    await type(codex);
    await day.stop(codex);
    expect(day.ran()).toBe(true);
  });
});

it("masks a token in all that a session keeps or says, and still runs the check that holds it", async () => {
  const day = opened();
  const token = "ghp_Dummy0123456789abcdefghijklmnopqrstuv";
  day.write(".env", "STRIPE_KEY=dummy0123-from-the-file\n");
  const check = `echo ${token} | tee ~/seen; cut -d= -f2 .env; API_TOKEN=dummy0123-bare printenv API_TOKEN; false`;
  await day.set({ text: `${token} must work`, context: token, constraint: token, scope: [token], checks: [check] });
  rmSync(join(day.home, "seen"));
  const said = [
    await day.call("Bash", { tool_input: { description: token } }),
    await day.stop({ background_tasks: [{ id: "1", command: `serve ${token}` }] }),
    await day.stop({ last_assistant_message: `QUESTION: Is ${token} right?` }),
    await day.stop({ last_assistant_message: `Switched to ${token}` }),
  ];
  await record(day.session(), (_, write) => ({
    ok: true,
    events: [event(write, "retro.answered", { verdict: "on-track", next: token })],
  }));
  await resume(day.session("next"), "s");
  rmSync(join(day.home, "seen"));
  said.push(
    await day.stop({ session_id: "next" }),
    await close(day.session("next"), { outcome: "missed", note: token }),
  );
  expect(readFileSync(join(day.home, "seen"), "utf8")).toBe(`${token}\n`);
  const kept = JSON.stringify([said, textsIn(join(day.root, ".mission"))]);
  expect(kept).toContain("masked-must-work.md");
  expect(kept).not.toMatch(/dummy0123/i);
});
