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
