import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { parse } from "yaml";
import { project } from "../../support/project.ts";

const MODULES = fileURLToPath(new URL("node_modules", import.meta.url));
const TOOLS = process.env.READER_TOOLS;

/** A project with `init`'s own mission. Its packages are linked in, in place of an install from the network. */
export function initialised(files, more = {}) {
  const repo = project({ files: { ".gitignore": "node_modules\n__pycache__\n.venv\ntarget\n.*_cache\n", ...files } });
  const PATH = [repo.bin, join(TOOLS, "bin"), dirname(process.execPath), "/usr/bin:/bin"].join(":");
  Object.assign(repo.env, {
    PATH,
    CGO_ENABLED: "0",
    GOFLAGS: "-modcacherw",
    GOPROXY: "off",
    // Otherwise each test would compile the standard library again.
    GOCACHE: join(TOOLS, "go-cache"),
    npm_config_update_notifier: "false",
  });
  const link = `ln -s ${MODULES} node_modules`;
  if (files["package.json"]) repo.sh(link);
  more.before?.(repo);
  expect(repo.mission("init").status).toBe(0);
  const proposed = parse(repo.read("mission.yaml"));
  // No test here is flaky.
  const policy = { confirmRuns: 1, ...more.mission?.policy };
  repo.writeMission({ ...proposed, ...(files["package.json"] && { setup: link }), ...more.mission, policy });
  repo.commit();
  return repo;
}

export const manifest = (scripts, ...tools) =>
  JSON.stringify({ scripts, devDependencies: Object.fromEntries(tools.map((tool) => [tool, "*"])) });
