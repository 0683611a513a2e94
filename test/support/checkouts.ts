import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { project, until } from "./project.ts";

/** The check passes once the file of that name exists. */
export const has = (id) => ({ id, check: `test -e ${id}` });

/**
 * A project whose agent is a shell script, in which `$N` counts its starts, `note TEXT` writes its result,
 * and `pause NAME` waits until the test calls `resume(NAME)`. Checks and hooks get `pause` from `. $OUT/lib.sh`.
 */
export function night({ agent = 'touch "$MISSION_GAP"', criteria = [has("done")], mission, ...options } = {}) {
  const p = project({ ...options, mission: { criteria, agent: 'sh "$OUT/agent.sh"', ...mission } });
  const out = (name) => join(p.out, name);
  writeFileSync(
    out("lib.sh"),
    `note() { printf '{"usd":1,"note":"%s"}' "$1" >"$MISSION_RESULT"; }
     pause() { touch "$OUT/at-$1"; until [ -e "$OUT/go-$1" ] || [ ! -d "$OUT" ]; do sleep 0.05; done; }\n`,
  );
  const counting = `echo "$MISSION_GAP" >>"$OUT/starts"; N=$(wc -l <"$OUT/starts"); cp "$MISSION_BRIEF" "$OUT/brief-$N"`;
  writeFileSync(out("agent.sh"), `. "$OUT/lib.sh"\n${counting}\n${agent}\n`);
  const said = (name) => (existsSync(out(name)) ? readFileSync(out(name), "utf8") : "");
  const closes = () => p.events("sprint.closed").map(({ data }) => data);
  const cache = join(p.home, process.platform === "darwin" ? "Library/Caches" : ".cache", "mission-ledger/checkouts");
  return Object.assign(p, {
    said,
    closes,
    cache,
    count: (name) => said(name).split("\n").length - 1,
    kinds: () => closes().map(({ findings = [] }) => findings.map(({ kind }) => kind)),
    reached: (name) => until(() => existsSync(out(`at-${name}`)), name),
    resume: (name) => writeFileSync(out(`go-${name}`), ""),
    hook: (name, script) => writeFileSync(join(p.root, ".git/hooks", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 }),
    checkouts: () =>
      readdirSync(cache).flatMap((one) =>
        readdirSync(join(cache, one)).filter((name) => /^(work|measure|fresh)/.test(name)),
      ),
    /** The action that a run ended with, its cause, or the code that it was refused with. */
    run: () => ending(p.mission("run", "--json")),
    /** Whether a script passes in a new clone. */
    clonePasses: (script) => p.sh(`cd "$(mktemp -d)" && git clone -q "${p.root}" . && ${script}`).status === 0,
  });
}

export function ending({ stdout, stderr }) {
  if (!stdout) return stderr;
  const { step, problems } = JSON.parse(stdout);
  return step?.cause ?? step?.action ?? problems?.[0]?.code ?? stdout;
}
