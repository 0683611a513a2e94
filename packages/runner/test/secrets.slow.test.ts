import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { night } from "../../../test/support/checkouts.ts";

const drawn = fc.sample(fc.noBias(fc.stringMatching(/^[a-zA-Z0-9]{24}$/)), { seed: 19, numRuns: 5 });
const [FROM_ENV, INNOCENT, PASSWORD, NPM, IN_JSON] = drawn;
const CARRIED = {
  ".env": `\ufeffPORT=3000\r\nNODE_ENV=production\r\nexport STRIPE="${INNOCENT}" # live\r\nDATABASE_URL=postgres://app:${PASSWORD}@db/app\r\n`,
  ".npmrc": `//registry.example.com/:_authToken=${NPM}\n`,
  "config/local.json": JSON.stringify({ port: 3000, mail: { password: IN_JSON } }),
};
/** With no name or shape beside them that would give them away. */
const REPEAT = 'echo "on 3000 in production: $(cat "$OUT/values")"';

function secretNight({ mission, ...options }) {
  const p = night({
    ...options,
    files: { ".gitignore": ".env\n.npmrc\nconfig/\n", guarded: "" },
    mission: { carry: [".env", ".npmrc", "config"], protect: ["guarded"], ...mission },
    env: { DEPLOY_TOKEN: FROM_ENV },
  });
  for (const [path, text] of Object.entries(CARRIED)) p.write(path, text);
  p.write("../out/values", drawn.join(" "));
  return p;
}

/** The secrets in these texts, in any object of the repository, or in any file's name or content but the person's own. */
function leaked(p, ...texts) {
  const files = readdirSync(p.root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !Object.keys(CARRIED).some((own) => path === join(p.root, own)));
  const places = {
    ...texts,
    objects: p.git("cat-file", "--batch-all-objects", "--batch"),
    ...Object.fromEntries(files.map((path) => [path, path + readFileSync(path, "utf8")])),
  };
  return Object.entries(places).filter(([, text]) => drawn.some((value) => text.includes(value.slice(0, 10))));
}

it("keeps and shows no secret that agents, judges, checks, hooks, setup or a person repeat", () => {
  const p = secretNight({
    criteria: [
      { id: "done", check: `${REPEAT}; test -e done` },
      { id: "judged", judge: "It is good." },
    ],
    mission: {
      setup: `${REPEAT}; test ! -e broken`,
      judge: `${REPEAT}; test -e judged && ok=true || ok=false; printf '{"passed":%s,"reason":"%s"}' $ok "$(${REPEAT})" >"$MISSION_RESULT"`,
      budget: { sprints: 20 },
    },
    agent: `${REPEAT}; note "$(${REPEAT})"; rm -f broken refused; case $N in
      1) touch broken; ${REPEAT} >guarded;;
      2) touch refused;;
      3) ${REPEAT} >&2; exit 3;;
      *) touch "$MISSION_GAP";; esac`,
  });
  p.hook("pre-commit", `${REPEAT}; test ! -e refused`);
  p.hook("commit-msg", `${REPEAT} >>"$1"`);
  expect(p.mission("hint", `Try ${drawn.join(" or ")}`).status).toBe(0);
  const run = p.mission("run", "--verbose", "--notify", `cat >"$OUT/notified"; ${REPEAT}; false`);
  expect([run.status, p.kinds().flat()]).toEqual([0, expect.arrayContaining(["setup-failed", "commit-refused"])]);

  const later = (command) => p.sh(`unset DEPLOY_TOKEN; mission ${command}`).stdout;
  const shown = ['report --out "$OUT/page.html" >&2; cat "$OUT/page.html"', "log", "why done", "finish --json"].map(
    later,
  );
  const briefs = [1, 2, 3, 4].map((count) => p.said(`brief-${count}`));
  expect(leaked(p, run.stdout, run.stderr, p.said("notified"), ...shown, ...briefs)).toEqual([]);
  for (const text of [p.git("log", "--format=%B"), briefs[0], run.stderr, shown[0], shown[3]])
    expect(text).toMatch(/on 3000 in production: \W+masked\W+masked/);
});

it("lets no ref or object keep work that holds a secret, and says why without the value", async () => {
  const p = secretNight({
    agent: `touch done; case $N in
      1) echo "process.env.KEY ?? '$DEPLOY_TOKEN'" >code.js; git add -A; git commit -qnm mine;;
      2) touch ${INNOCENT}; pause interrupted;;
      3) touch stamp-it;;
      *) rm stamp-it; grep -v STRIPE .env | grep -v DATABASE >.env.example;; esac`,
  });
  p.hook("pre-commit", `if test -e stamp-it; then cut -d= -f2 .npmrc >stamp-it; git add stamp-it; fi`);
  const { child, ended } = p.start(["run"]);
  await p.reached("interrupted");
  child.kill("SIGINT");
  await ended;
  expect(p.run()).toBe("DONE");
  expect(p.kinds().map((kinds) => kinds.includes("carried"))).toEqual([true, true, true, false]);
  expect(p.said("brief-2")).toMatch(/code\.js\. It had the value of `DEPLOY_TOKEN` in the environment/);
  expect(p.said("brief-4")).toContain("A commit hook put it there");
  expect(p.git("show", "HEAD:.env.example")).toContain("NODE_ENV=production");
  expect(leaked(p, ...[2, 3, 4].map((count) => p.said(`brief-${count}`)))).toEqual([]);
});
