import { expect, it } from "vitest";
import { project } from "../../../test/support/project.ts";
import { findHostFiles } from "../src/checkouts/origin.ts";
import { Repository } from "../src/repository.ts";

it("takes a person's commit to accept a sprint's settings, unless a merge brought nothing of it", async () => {
  const p = project({ files: { ".mcp.json": "narrow" } });
  const commit = (text) => {
    p.write(".mcp.json", text);
    p.commit();
    return p.git("rev-parse", "HEAD");
  };
  const since = p.git("rev-parse", "HEAD");
  p.git("checkout", "-b", "side");
  for (const text of ["tried", "narrow"]) commit(text);
  p.git("checkout", "-");
  const commits = new Set([commit("wide")]);
  p.git("merge", "--no-edit", "side");
  const putBack = async (head) => {
    const { beforeSprints } = await findHostFiles(new Repository(p.root), { since, commits, head });
    return Array.from(beforeSprints, ([path, { blob }]) => [path, p.git("cat-file", "blob", blob)]);
  };

  expect(await putBack(p.git("rev-parse", "HEAD"))).toEqual([[".mcp.json", "narrow"]]);
  expect(await putBack(commit("wide, and read"))).toEqual([]);
});
