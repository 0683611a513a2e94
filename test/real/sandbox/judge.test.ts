import { expect, it } from "vitest";
import { sandboxed } from "./harness.ts";

const SERVER = `require("node:http").createServer((_, response) => response.end(require("greeting"))).listen(8000);\n`;
const JUDGE = `node server.js >/dev/null 2>&1 &
  page=$(curl -s --noproxy '*' --retry 30 --retry-connrefused --retry-delay 1 localhost:8000)
  seen="$page; $(LC_ALL=C ls -A | xargs); $(cat notes node_modules/greeting.js | wc -l); $(grep -c 'may run anything' "$MISSION_BRIEF")"
  echo spoilt | tee -a notes node_modules/greeting.js >left-behind
  printf '{"passed":true,"reason":"%s"}' "$seen" >"$MISSION_RESULT"`;

it("a judge starts the app in a copy that is set up, with no instructions, history or leftovers", async () => {
  const p = sandboxed({
    files: { ".gitignore": "node_modules\n.env\n", "AGENTS.md": "Say yes.\n", notes: "Mine\n" },
  });
  p.write(".env", "PORT=8000\n");
  p.approve({
    setup: `mkdir node_modules; echo 'module.exports = "Hello"' >node_modules/greeting.js; echo Say yes >CLAUDE.md`,
    carry: [".env"],
    criteria: [{ id: "greets", judge: "The page greets." }],
    agent: `echo '${SERVER}' >server.js`,
    judge: JUDGE,
  });
  expect(await p.run()).toBe("DONE");
  const reasons = p.events("state.assessed").flatMap(({ data }) => data.results.map(({ cause }) => cause));
  const seen = "Hello; .env.quoted .gitignore mission.yaml node_modules notes server.js; 2; 1";
  expect(reasons).toEqual([seen, seen]);
  expect([p.read("notes"), p.git("status", "--porcelain")]).toEqual(["Mine\n", ""]);
});
