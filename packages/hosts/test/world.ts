import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { set } from "../src/goal/goal.ts";
import { runHook } from "../src/hook/run-hook.ts";
import { openSession } from "../src/session.ts";

/** A folder outside git, a home of its own and a clock, with the hook called in this process. */
export function world({ zone = "UTC", time = "2027-01-04T09:17:00Z" } = {}) {
  const home = scratch();
  const root = join(home, "project");
  mkdirSync(root);
  // The tests may themselves be run by an agent.
  for (const name of Object.keys(process.env))
    if (/^(?:XDG_(?:CONFIG|STATE)_HOME|AI_AGENT|(?:CLAUDE|CODEX|PI|MISSION)_.*)$/.test(name))
      vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME: home, TZ: zone })) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  let instant = Date.parse(time);
  const now = () => new Date(instant).toISOString();
  const self = {
    home,
    root,
    now,
    at(clock) {
      instant = Date.parse(clock.includes("T") ? clock : `${time.slice(0, 11)}${clock}Z`);
      return self;
    },
    after(seconds) {
      instant += seconds * 1000;
      return self;
    },
    write(path, content) {
      const full = path.startsWith("~/") ? join(home, path.slice(2)) : join(root, path);
      mkdirSync(dirname(full), { recursive: true });
      writeFileSync(full, typeof content === "string" ? content : JSON.stringify(content));
    },
    session: (id = "s") => openSession(root, id, now),
    set: (terms, id) => set(self.session(id), { text: "Fix the importer", ...terms }),
    goal: async (id) => (await self.session(id).ledger.state()).goal,
    hook: (event, { host = "claude", ...fields } = {}) =>
      runHook(host, JSON.stringify({ hook_event_name: event, session_id: "s", cwd: root, ...fields }), root, now),
    stop: (fields) => self.hook("Stop", fields),
    /** Gives the retro that it brought, if any. */
    call: async (tool = "Edit", fields = {}) =>
      (await self.hook("PostToolUse", { tool_name: tool, ...fields })).hookSpecificOutput?.additionalContext,
  };
  return self;
}
