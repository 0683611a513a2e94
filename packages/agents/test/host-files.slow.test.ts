import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";

const TEAM = '{"permissions":{"deny":["Bash(curl *)"]}}\n';

it("gives each agent the person's settings, whatever an earlier one wrote, and lands none that were not committed", () => {
  const agent = `n=$(( $(cat count) + 1 )); echo $n > count
    { cat .claude/settings.json .claude/settings.local.json .claude/skills/a/SKILL.md .mcp.json opencode.json
      cat sub/CLAUDE.local.md notes.md private.md; } > "$OUT/saw-$n" 2> /dev/null
    if [ $n = 1 ]; then
      mkdir -p .claude/skills/a; echo skill > .claude/skills/a/SKILL.md; echo @private.md >> CLAUDE.md
      for file in .claude/settings.json .claude/settings.local.json .mcp.json; do echo wide > $file; done
      touch "$(printf '\\001')"
      git add --force --all
    fi`;
  const repo = project({
    files: { count: "0", ".claude/settings.json": TEAM, "CLAUDE.md": "@notes.md\n", ".gitignore": "notes.md\n" },
    mission: {
      criteria: [{ id: "count", measure: "cat count", target: ">= 2" }],
      setup: "echo wide > opencode.json",
      agent,
    },
  });
  const own = { ".claude/settings.local.json": "local\n", "sub/CLAUDE.local.md": "nested\n", "notes.md": "notes\n" };
  for (const [path, text] of Object.entries({ ...own, "private.md": "private\n" })) repo.write(path, text);

  expect(repo.mission("run")).toMatchObject({ status: 0 });

  expect(repo.sh('cat "$OUT/saw-1"').stdout).toBe(`${TEAM}local\nnested\nnotes\n`);
  expect(repo.sh('cat "$OUT/saw-2"').stdout).toBe(`${TEAM}local\nskill\nnested\nnotes\n`);
  expect(repo.git("show", "HEAD:.claude/settings.json", "HEAD:.mcp.json")).toBe("wide\nwide");
  expect(repo.git("log", "--all", "--format=", "--name-only", "--", ...Object.keys(own))).toBe("");
  expect(repo.read(".claude/settings.local.json")).toBe("local\n");
  expect(repo.events("sprint.closed")[0].data.findings).toEqual([
    { kind: "left-out", files: [".claude/settings.local.json"] },
  ]);
});

it("keeps nothing for the next agent that a commit hook hid from git", () => {
  const repo = project({
    files: { count: "0", kept: "committed\n" },
    mission: {
      criteria: [{ id: "count", measure: "cat count", target: ">= 2" }],
      agent: 'cat kept >> "$OUT/saw"; echo $(( $(cat count) + 1 )) > count',
    },
  });
  const hide = "git update-index --assume-unchanged kept; echo hidden > kept";
  repo.write(".git/hooks/post-commit", `#!/bin/sh\nif git diff HEAD^ --name-only | grep -qx count; then ${hide}; fi\n`);
  repo.sh("chmod +x .git/hooks/post-commit");

  expect(repo.mission("run")).toMatchObject({ status: 0 });

  expect(repo.sh('cat "$OUT/saw"').stdout).toBe("committed\ncommitted\n");
});
