import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";
import { Repository } from "../src/repository.ts";
import { withFilesFrom } from "../src/with-files-from.ts";

it("puts files back under their own names, in any encoding", async () => {
  const p = project({ files: { "é.txt": "old", "ü.txt": "old" } });
  const latin1 = `"$(printf 'caf\\351')"`;
  p.sh(`echo old > ${latin1}`);
  p.commit();
  p.sh(`for file in é.txt ü.txt ${latin1} ${latin1}.new; do echo new > "$file"; done`);
  p.commit();
  const [repository, newer, older] = [new Repository(p.root), p.git("rev-parse", "HEAD"), p.git("rev-parse", "HEAD^")];

  const all = await withFilesFrom(repository, newer, older, undefined);
  expect(p.git("diff", "--name-only", older, all)).toBe("");

  const some = await withFilesFrom(repository, newer, older, ["é.txt"], [{ path: "ü.txt", text: "ö" }]);
  expect(p.git("diff", "--name-only", "-z", newer, some)).toBe("é.txt\0ü.txt\0");
  expect(p.git("show", `${some}:é.txt`, `${some}:ü.txt`)).toBe("oldö");
});
