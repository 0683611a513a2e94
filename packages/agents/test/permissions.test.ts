import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { commandsOf, mayChange, refusedIn } from "../src/permissions.ts";

const commands = commandsOf({
  setup: "npm ci",
  criteria: [
    { id: "tests", check: "npm test" },
    { id: "todos", measure: "node list.js 'a|b' 2>&1 | sort -u\n" },
    { id: "readme", review: "Is it clear?" },
  ],
});
const limits = {
  role: "work",
  root: "/repo",
  top: "/repo",
  commands,
  allow: ["make", "git add *"],
  fileCommands: true,
};

describe("a command", () => {
  it.each([
    "npm test",
    "npm ci && npm test",
    "cd /repo && npm test 2>&1 | tail -n 20",
    "node list.js 'a|b' 2>&1 | sort -u",
    'grep -rn "a; b" src/*.ts',
    "git diff HEAD~1 -- src",
    "find . -name '*.ts' 2>/dev/null",
    "mkdir -p src/new && mv src/a.ts 'src/new/é b.ts'",
    "rm .gitignore .github/old.yml",
    "make; git add 'a b' src/*.ts",
    "git add",
  ])("may be %s", (command) => expect(refusedIn(command, limits)).toEqual([]));

  it.each([
    "",
    "npm install left-pad",
    "npm test && npm publish",
    "npm test & npm publish",
    "npm test\nnpm publish",
    "npm test | sh",
    "npm test > /srv/x",
    "npm test '",
    "npm testing",
    "make install",
    "git addition",
    "git add $(node other.js)",
    "git add a; git push",
    "git add <(node other.js)",
    "git add # '\nnpm publish\n'",
    "cat $(node other.js)",
    'cat "`node other.js`"',
    "cat a > b",
    "find . -delete",
    'find . -del""ete',
    "git diff --outp=x",
    "git push",
    "rm -rf ../sibling",
    "rm -rf /srv",
    "rm -rf /repo",
    "rm -rf ~",
    "rm -rf ./.git",
    "rm -rf .GIT",
    "rm -rf '.g'it",
    "rm -rf .gi?",
    "rm -rf vendor/lib/.Git/hooks",
    "mv .Mission old",
    "cd /srv && rm data",
  ])("may not be %j", (command) => expect(refusedIn(command, limits)).not.toEqual([]));

  it("reads or moves files only where that needs no listing", () => {
    const strict = { ...limits, fileCommands: false };
    expect(refusedIn("cat a && npm test 2>&1 | tail -3; rm b", strict)).toEqual(["cat a", "rm b"]);
  });

  it("is limited for a planner too, and moves nothing for a judge", () => {
    expect(refusedIn("cargo build", { ...limits, role: "plan" })).toEqual(["cargo build"]);
    expect(refusedIn("cat a; rm a", { ...limits, role: "judge" })).toEqual(["rm a"]);
  });
});

it("changes a file only where its path really leads into the checkout", () => {
  const outside = scratch();
  const top = join(outside, "checkout");
  const root = join(top, "app");
  mkdirSync(join(root, "src/deep"), { recursive: true });
  const links = { out: outside, dangling: join(outside, "new"), git: "../.git", loop: "loop", deep: "src/deep", top };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  symlinkSync(top, join(outside, "alias"));
  const may = (path) => mayChange(path, { ...limits, root: join(outside, "alias/app"), top: join(outside, "alias") });

  const inside = ["a.ts", "new/folder/a.ts", "../lib/a.ts", "deep/a.ts", "..a", ".gitignore", join(root, "a.ts")];
  expect(inside.filter((path) => !may(path))).toEqual([]);
  const leaving = [
    "out/x",
    "dangling",
    "loop",
    "top/../x",
    "deep/../../../x",
    "../../x",
    `${top}-2/x`,
    "~/x",
    "@/etc/x",
  ];
  const private_ = ["git/config", "../.git/config", "../.GIT/config", ".g\u200cit/config", ".mission/ledger.jsonl"];
  expect([...leaving, ...private_].filter(may)).toEqual([]);
});
