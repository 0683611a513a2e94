import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const cli = inCheckout("dist/cli/mission.cjs");
const scratch = mkdtempSync(join(tmpdir(), "mission-demo-"));
const folder = join(scratch, "minimist");
const PATH = inCheckout("node_modules/.bin") + delimiter + process.env.PATH;
// A real run refuses to go without its sandbox. The demo's agent is a script of ours, so it may.
const trial = ["--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"];
const isOff = process.env.MISSION_SANDBOX === "off" || spawnSync("bwrap", trial).status !== 0;
const env = { ...process.env, PATH, XDG_CACHE_HOME: join(scratch, "cache"), MISSION_SANDBOX: isOff ? "off" : "" };
const git = (...args) => execFileSync("git", args, { cwd: folder });
const mission = (...args) => {
  console.log(`\n$ mission ${args.join(" ")}`);
  return spawnSync(process.execPath, [cli, ...args], { cwd: folder, env, stdio: "inherit" }).status;
};

cpSync(inCheckout("examples/demo/project"), folder, { recursive: true });
for (const file of ["index.js", "LICENSE"]) cpSync(inCheckout(`node_modules/minimist/${file}`), join(folder, file));
const rules = { suspicious: { noVar: "error" }, style: { useConst: "error" } };
const style = { formatter: { indentStyle: "space" }, linter: { rules } };
writeFileSync(join(folder, "biome.json"), `${JSON.stringify(style, null, 2)}\n`);

git("init", "--quiet");
git("config", "user.name", "Demo");
git("config", "user.email", "demo@example.com");
git("config", "commit.gpgsign", "false");
git("add", "--all");
git("commit", "--quiet", "--no-verify", "--message", "Copy minimist");
console.log(`A copy of the minimist package, with a mission, is in ${folder}`);
console.log(
  isOff
    ? "The sandbox is off for this demo. It needs Linux, with bubblewrap."
    : "The agent and the checks run in the sandbox.",
);

mission("approve");
if (mission("run") !== 0) throw new Error("The demo's mission should have been met.");
console.log(`\nNeither the trick nor the careless sprint reached the branch. To look around:\n  cd ${folder}`);
console.log(`  alias mission='node ${cli}'\n  mission why lint-findings\n  mission report\n  mission finish`);
