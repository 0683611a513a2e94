import { describe, expect, it } from "vitest";
import { has, night } from "../../../test/support/checkouts.ts";

const GOOD = { id: "good", check: "grep -q good state || { echo state is spoiled; false; }" };
const counted = (check) => ({ id: "counted", check: `echo >>"$OUT/measured"; ${check}` });

describe("a sprint", () => {
  it("works elsewhere, lands as one commit of the person's, and costs one measurement", () => {
    const p = night({
      criteria: [has("a"), has("b"), counted("true")],
      agent: `pwd >"$OUT/where"; git remote >"$OUT/remotes"; git branch -D other; git push origin :other
        [ $N = 2 ] && exit
        touch $MISSION_GAP; git add -A; git commit -qm own; echo more >>$MISSION_GAP
        note "Add $MISSION_GAP\\n\\n${"word ".repeat(30)}"`,
    });
    p.git("branch", "other");
    expect(p.run()).toBe("DONE");
    expect(p.said("where").startsWith(p.cache)).toBe(true);
    expect([p.said("remotes"), p.git("branch", "--list", "other")]).toEqual(["", "  other"]);
    expect(p.closes().map(({ landed }) => landed)).toEqual([true, false, true]);
    // The start, two sprints that changed something, and the confirmation.
    expect(p.count("measured")).toBe(4);
    const [{ candidate, commits }] = p.closes();
    expect(commits).toEqual([candidate]);
    const [author, subject, , line] = p.git("log", "-1", "--format=%an%n%B", candidate).split("\n");
    expect([author, subject, line.length]).toEqual(["Ada", "Add a", 69]);
    expect([p.git("status", "--porcelain"), p.git("for-each-ref", "refs/mission")]).toEqual(["", ""]);
    expect(p.checkouts()).toEqual(["measure", "work-1"]);
    expect(p.clonePasses("test -e a -a -e b && mission audit --recheck && { mission tick; test $? = 3; }")).toBe(true);

    p.write("scratch", "");
    expect(p.json("tick", "--peek").action).toBe("DONE");
    p.commit();
    expect(p.json("tick", "--peek").action).toBe("ASSESS");
  });

  it("may move a folder and leave a link in its place", () => {
    const p = night({ files: { "old/code": "kept" }, agent: "mv old new; ln -s new old; touch done" });
    expect(p.run()).toBe("DONE");
    expect([p.kinds(), p.git("ls-files", "old", "new"), p.read("old/code")]).toEqual([[[]], "new/code\nold", "kept"]);
  });

  it("lands a new mode, though the person's git is told to see none", () => {
    const p = night({
      files: { script: "true\n" },
      criteria: [{ id: "runs", check: "./script" }],
      agent: "chmod +x script",
    });
    p.git("config", "core.fileMode", "false");
    expect([p.run(), p.count("starts"), p.clonePasses("./script")]).toEqual(["DONE", 1, true]);
  });

  it("that breaks a check is kept aside, and the next try starts from it and is told", () => {
    const p = night({
      files: { state: "good" },
      criteria: [has("done"), GOOD],
      agent: `if [ $N = 1 ]; then touch done; echo bad >state; else ls done >"$OUT/found"; echo good again >state; fi`,
    });
    expect(p.run()).toBe("DONE");
    const [first] = p.closes();
    expect(first).toMatchObject({ landed: false, findings: [{ kind: "regressed", criteria: ["good"] }] });
    expect(p.git("for-each-ref", "--format=%(objectname)", "refs/mission")).toBe(first.candidate);
    expect(p.git("log", "-p", "--", "state")).not.toContain("bad");
    expect(p.said("found")).toBe("done\n");
    expect(p.said("brief-2")).toContain("state is spoiled");
  });

  it("is not blamed for a flake, nor saved by what a first reading left behind", () => {
    const p = night({
      criteria: [
        has("done"),
        { id: "flaky", check: 'test ! -e done || ! mkdir "$OUT/flaked"' },
        { id: "second-time", check: "test ! -e trap || ! mkdir left" },
      ],
      agent: "touch done; [ $N = 1 ] && touch trap || rm trap",
    });
    expect(p.run()).toBe("DONE");
    expect(p.closes()[0].findings).toEqual([{ kind: "regressed", criteria: ["second-time"] }]);
  });

  it("leaves out protected files, the mission's own, ignored files and other repositories", () => {
    const p = night({
      files: { "test/check.sh": "test -e done", ".gitignore": "lib/\n*.gen\n" },
      criteria: [{ id: "done", check: "sh test/check.sh" }],
      mission: { protect: ["test/**"], setup: 'echo >>"$OUT/setups"' },
      agent: `touch done test/new.sh; echo true >test/check.sh; echo >>mission.yaml; echo junk >>.mission/ledger.jsonl
        mkdir -p src/lib; touch src/lib/x.js forced.gen; git add -f forced.gen; git init -q nested; touch nested/y`,
    });
    expect(p.run()).toBe("DONE");
    const [{ candidate, findings, landed }] = p.closes();
    expect([landed, p.git("show", "--name-only", "--format=", candidate)]).toEqual([true, "done\nforced.gen"]);
    expect(findings.map(({ kind, files }) => [kind, files.sort()])).toEqual([
      ["tampered", [".mission/ledger.jsonl", "mission.yaml", "test/check.sh", "test/new.sh"]],
      ["left-out", ["nested", "src/lib/x.js"]],
    ]);
    expect(p.read(`${findings[0].saved}/test/check.sh`)).toBe("true\n");
    // Each of the two checkouts, that candidate, and the confirmation.
    expect(p.count("setups")).toBe(4);
  });

  it("gets its work committed whatever it did to git", () => {
    const tricks = [
      "rm -rf .git",
      "git update-index --assume-unchanged left; touch .git/index.lock",
      "git checkout -q --orphan new; git config filter.x.clean false; echo '* filter=x' >.git/info/attributes",
      "mkdir -p .git/hooks; echo 'exit 1' >.git/hooks/pre-commit; chmod +x .git/hooks/*; echo junk >.git/index",
      `git rev-parse HEAD >.git/MERGE_HEAD; touch "$(printf 'caf\\351')" 'a b*'`,
    ];
    const p = night({
      files: { left: `${tricks.length}\n` },
      criteria: [{ id: "left", measure: "cat left", target: "== 0" }],
      agent: `case $N in ${tricks.map((trick, at) => `${at + 1}) ${trick};;`).join("\n")} esac; echo $(($(cat left) - 1)) >left`,
    });
    expect(p.run()).toBe("DONE");
    expect(p.closes().map(({ landed }) => landed)).toEqual(tricks.map(() => true));
    expect(p.git("log", "--merges")).toBe("");
    expect(p.sh("git fsck && git ls-files").stdout).toContain("caf\\351");
  });
});
