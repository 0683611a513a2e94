import { createHash } from "node:crypto";
import { afterEach, expect, it, vi } from "vitest";
import { project } from "../../../test/support/project.ts";
import { leaksIn } from "../src/checkouts/leaks.ts";

afterEach(() => vi.unstubAllEnvs());

it("finds a secret wherever a tree can hold one, unless the base has it", async () => {
  const values = ["new", "text", "name", "link", "wide"].map((word) => `tell-nobody-${word}`);
  for (const [index, value] of values.entries()) vi.stubEnv(`TOKEN_${index}`, value);
  const [secret, inText, inName, inLink, inWide] = values;
  const wide = (text) => Buffer.from(text, "utf16le");
  const p = project({ files: { old: inText, [`${inName}/a`]: "", "wide.ps1": wide(inWide) } });
  p.sh(`ln -s ${inLink} old-link`);
  p.commit();

  const oid = createHash("sha256").update(secret).digest("hex");
  p.write(`.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`, secret);
  const leaking = {
    "code.js": `process.env.KEY ?? '${secret}'`,
    "large.bin": Buffer.concat([Buffer.alloc(3 * 1024 * 1024 - 60), Buffer.from(secret), Buffer.alloc(99)]),
    "secret.yaml": `data: ${btoa(`user:${secret}`)}`,
    "script.ps1": wide(secret),
    "model.lfs": `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 15\n`,
    [`folder/${secret}.txt`]: "",
  };
  const honest = { copy: inText, [`${inName}/b`]: "", "wide.ps1": wide(`${inWide}\n`), empty: "" };
  for (const [path, content] of Object.entries({ ...leaking, ...honest })) p.write(path, content);
  p.sh(`ln -s ${secret} link; mv old-link moved-link; git add --all`);

  const leaks = await leaksIn({ top: p.root, env: p.env, folder: `${p.root}/.git` }, "HEAD", p.git("write-tree"));
  const expected = [...Object.keys(leaking), "link"].sort();
  expect(leaks).toEqual(expected.map((path) => ({ path, origin: "`TOKEN_0` in the environment" })));
});
