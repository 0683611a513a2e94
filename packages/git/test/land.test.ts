import { join } from "node:path";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { describe, expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";
import { fastForward, undoBrokenFastForward } from "../src/land.ts";
import { Repository } from "../src/repository.ts";

const LATIN1 = `"$(printf 'caf\\351')"`;

describe("a fast-forward that changes a file whose name is not UTF-8", () => {
  function beforeIt() {
    const p = project({ files: { "é.txt": "old\n" } });
    p.sh(`echo old > ${LATIN1}; echo old > ${LATIN1}.theirs`);
    p.commit();
    p.sh(`for file in é.txt ${LATIN1} ${LATIN1}.new ${LATIN1}.theirs; do echo new > "$file"; done`);
    p.commit();
    const [from, to] = [p.git("rev-parse", "HEAD^"), p.git("rev-parse", "HEAD")];
    p.git("reset", "--hard", from);
    return { p, from, to, repository: new Repository(p.root), safe: new LocalFolder(join(p.out, "safe")) };
  }

  it("is undone after a kill, but for what the person has written since", async () => {
    const { p, from, to, repository, safe } = beforeIt();
    safe.replace("fast-forward.json", JSON.stringify({ from, to }));
    p.sh(`for file in é.txt ${LATIN1} ${LATIN1}.new; do echo new > "$file"; done; echo mine > ${LATIN1}.theirs`);
    await undoBrokenFastForward(repository, safe);
    expect(p.git("status", "--porcelain").trim()).toBe(String.raw`M "caf\351.theirs"`);
    expect(p.sh(`cat ${LATIN1}.theirs`).stdout).toBe("mine\n");
  });

  it("gives way if the person has deleted it", async () => {
    const { p, from, to, repository, safe } = beforeIt();
    p.sh(`rm ${LATIN1}`);
    const obstacle = await fastForward(repository, safe, { branch: "refs/heads/main", from, to, mark: "test" });
    expect(obstacle.files).toEqual(["caf\ufffd"]);
    expect(p.git("rev-parse", "HEAD")).toBe(from);
  });
});

describe("a fast-forward that git doesn't finish", () => {
  /** `base` and `candidate` are shell commands that make two commits. The checkout is left at the first. */
  function between(base, candidate) {
    const p = project({ files: { "z.txt": "old\n", ".gitattributes": "z.txt filter=last\n" } });
    p.sh(base);
    p.commit();
    p.sh(`${candidate}; echo new > z.txt`);
    p.commit();
    const [from, to] = [p.git("rev-parse", "HEAD^"), p.git("rev-parse", "HEAD")];
    p.git("reset", "--hard", from);
    const [repository, safe] = [new Repository(p.root), new LocalFolder(join(p.out, "safe"))];
    return {
      p,
      land: () => fastForward(repository, safe, { branch: "refs/heads/main", from, to, mark: "test" }),
      undoAfter(commands) {
        safe.replace("fast-forward.json", JSON.stringify({ from, to }));
        p.sh(commands);
        return undoBrokenFastForward(repository, safe);
      },
      /** Runs once, as git writes the last file. */
      atLastFile(command) {
        p.git("config", "filter.last.smudge", `if mkdir .git/once; then ${command}; else cat; fi`);
        p.git("config", "filter.last.clean", "cat");
        p.git("config", "filter.last.required", "true");
      },
    };
  }

  const SHAPES = [
    ["edits a file", "echo old > a", "echo new > a"],
    ["adds attributes", "mkdir a; echo old > a/b", "echo new > a/b; echo 'b text eol=crlf' > a/.gitattributes"],
    ["makes a folder of a file", "echo old > a", "rm a; mkdir -p a/b; echo new > a/b/c"],
    ["makes a file of a folder", "mkdir a; echo old > a/b", "rm -r a; echo new > a"],
    ["makes a folder of a link", "mkdir b; echo old > b/c; ln -s b a", "rm a; mkdir a; echo old > a/c"],
    ["makes a link of a folder", "mkdir a b; echo 1 > a/c; echo 2 > b/c", "rm -r a; ln -s b a"],
  ];

  describe.each([
    ["fails, with a filter's stack trace", String.raw`printf 'Error\n\tat main\n' >&2; exit 1`],
    ["is killed", "kill -9 $PPID"],
  ])("as it %s", (_, ending) => {
    it.each(SHAPES)("is undone and can be done again, where it %s", async (_, base, candidate) => {
      const { p, land, atLastFile } = between(base, candidate);
      atLastFile(ending);
      expect((await land()).reason).toContain("Git could not move the branch");
      expect(p.git("status", "--porcelain")).toBe("");
      expect(await land()).toBeUndefined();
    });
  });

  it.each([
    ["a filter fails", "exit 1"],
    ["the branch is locked", ": > .git/refs/heads/main.lock; cat"],
  ])("is undone in a sparse checkout, which stays sparse, when %s", async (_, ending) => {
    const { p, land, atLastFile } = between(
      "mkdir far; echo old | tee a far/b far/gone",
      "rm far/gone; echo new | tee a far/b far/c",
    );
    p.git("sparse-checkout", "set", "near");
    atLastFile(ending);
    expect(await land()).toBeDefined();
    expect(p.git("status", "--porcelain")).toBe("");
    expect(p.sh("ls").stdout).not.toContain("far");
  });

  it("deletes nothing through a link that git had yet to replace", async () => {
    const { p, undoAfter } = between("ln -s .git/outside a", "rm a; mkdir a; echo same > a/b; echo x > a/c");
    await undoAfter("mkdir .git/outside; echo same > .git/outside/b; : > .git/outside/c");
    expect(p.sh("ls .git/outside").stdout).toBe("b\nc\n");
    expect(p.git("status", "--porcelain")).toBe("");
  });

  it.each([
    ["where a folder was", "mkdir a; echo old > a/b", "rm -r a; echo new > a", "rm -r a; echo mine > a", "a"],
    [
      "in a new folder",
      "echo old > a",
      "rm a; mkdir a; echo new > a/b",
      "rm a; mkdir -p a/c; echo mine > a/c/d",
      "a/c/d",
    ],
  ])("keeps a file that the person has since put %s", async (_, base, candidate, since, path) => {
    const { p, undoAfter } = between(base, candidate);
    await undoAfter(since);
    expect(p.sh(`cat ${path}`).stdout).toBe("mine\n");
  });

  it("keeps what the person has staged since, though its file is gone", async () => {
    const { p, undoAfter } = between("echo old | tee a c", "echo new | tee a b c");
    await undoAfter("rm c; mkdir c; echo mine | tee a b c/d; git add a b c; rm -r a b c");
    expect(["a", "b", "c/d"].map((path) => p.git("show", `:${path}`))).toEqual(["mine", "mine", "mine"]);
  });

  it("keeps a file that the person had before, though it is just as the candidate has it", async () => {
    const { p, land, atLastFile } = between("echo old > a", "echo new | tee a b");
    p.sh("echo new | tee a b; git add a b");
    atLastFile("exit 1");
    expect(await land()).toBeDefined();
    expect(p.sh("cat a b z.txt").stdout).toBe("new\nnew\nold\n");
  });

  it("touches nothing while the person has a conflict to resolve", async () => {
    const { p, land } = between("echo old | tee a b c", "echo new | tee a d; rm b");
    p.sh(
      String.raw`printf '100644 %s %s\tc\n' $(git rev-parse :c) 2 $(git rev-parse :c) 3 | git update-index --index-info`,
    );
    p.sh("echo mine > a; git add a; : > a; rm b; : > d");
    const before = p.git("status", "--porcelain");
    expect((await land()).reason).toContain("unmerged files");
    expect(p.git("status", "--porcelain")).toBe(before);
  });

  it("touches nothing if git was locked out before it began", async () => {
    const { p, land } = between("echo old > a", "echo new > a; echo new > b");
    p.sh(": > a; echo new > b; : > .git/ORIG_HEAD.lock");
    const before = p.git("status", "--porcelain");
    expect((await land()).isGitBusy).toBe(true);
    expect(p.git("status", "--porcelain")).toBe(before);
  });
});
