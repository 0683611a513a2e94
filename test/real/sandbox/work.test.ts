import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { CLI } from "../../support/project.ts";
import { sandboxed, server } from "./harness.ts";

const USERS = { root: "", "an ordinary user": "unshare --map-user=1234 --map-group=1234" };

/** A night with only what `init` proposes, and a scripted agent. */
function nightAs(user, p, agent) {
  const must = (script) => {
    const { status, stdout, stderr } = p.sh(`${USERS[user]} ${script}`);
    expect(status, `${script}\n${stdout}${stderr}`).toBe(0);
  };
  must("mission init");
  p.writeMission({ ...parse(p.read("mission.yaml")), agent, budget: { sprints: 1 } });
  must("mission approve");
  must("mission run");
  expect(p.closes()).toMatchObject([{ landed: true, sandbox: true }]);
  expect(p.closes()[0].findings).toBeUndefined();
}

function installAtHome(p, from, name) {
  p.sh(`mkdir -p ~/sdk; cp -al ${from} ~/sdk/${name} || cp -a ${from}/. ~/sdk/${name}`);
  p.env.PATH = `${p.home}/sdk/${name}/bin:${p.env.PATH}`;
}

it("a Go project with a vendored dependency, as an ordinary user with Go in the home folder", () => {
  const p = sandboxed({
    files: {
      "go.mod": "module shop\n\ngo 1.21\n\nrequire example.com/cents v1.0.0\n",
      "vendor/modules.txt": "# example.com/cents v1.0.0\n## explicit; go 1.21\nexample.com/cents\n",
      "vendor/example.com/cents/cents.go": "package cents\n\nconst PerDollar = 100\n",
      "shop.go": 'package shop\n\nimport "example.com/cents"\n\nconst Price = 1 * cents.PerDollar\n',
      "shop_test.go":
        'package shop\n\nimport "testing"\n\nfunc TestPrice(t *testing.T) {\n\tif Price != 200 {\n\t\tt.Fail()\n\t}\n}\n',
    },
  });
  installAtHome(p, process.env.GO, "go");
  nightAs("an ordinary user", p, "sed -i 's/1 \\*/2 */' shop.go");
});

it.each(Object.keys(USERS))("a Rust project, as %s with Rust in the home folder", (user) => {
  const p = sandboxed({
    files: {
      ".gitignore": "target\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "Cargo.lock": 'version = 3\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
      "src/lib.rs": "pub const PRICE: u32 = 1;\n",
      "tests/price.rs": "#[test]\nfn price() { assert_eq!(shop::PRICE, 2); }\n",
    },
  });
  installAtHome(p, process.env.RUST, "rust");
  p.env.CARGO_TARGET_DIR = join(p.home, "target");
  nightAs(user, p, "sed -i s/1/2/ src/lib.rs && cargo test");
  expect(p.sh("ls $CARGO_TARGET_DIR/debug").stdout).toBe("");
});

it.each(Object.keys(USERS))("a web app whose tests start a server and Chromium, as %s", (user) => {
  const p = sandboxed({
    files: {
      "package.json": JSON.stringify({ name: "shop", type: "module", scripts: { test: "node --test" } }),
      "page.html": "<p id=p></p><script>p.textContent = 'Total ' + (1 + 1)</script>",
      "test/page.test.js": `import assert from "node:assert"; import { execFile } from "node:child_process";
        import { readFileSync } from "node:fs"; import { createServer } from "node:http";
        import test from "node:test"; import { promisify } from "node:util";
        test("adds up", async (t) => {
          const server = createServer((_, r) => r.setHeader("content-type", "text/html").end(readFileSync("page.html")));
          t.after(() => server.close());
          server.listen(3000);
          const flags = ["--headless", "--disable-gpu", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])];
          const { stdout } = await promisify(execFile)("chromium", [...flags, "--dump-dom", "http://localhost:3000/"]);
          assert.match(stdout, /Total 3/);
        });`,
    },
  });
  nightAs(user, p, "sed -i 's/1 + 1/1 + 2/' page.html && npm test");
});

it("tests that start PostgreSQL, as root", async () => {
  const p = sandboxed();
  const check = `PATH=$(echo /usr/lib/postgresql/*/bin | cut -d' ' -f1):$PATH; initdb -N /tmp/db && pg_ctl -D /tmp/db start &&
    test "$(psql -Atc 'select 6 * 7' postgres)" = "$(cat answer)"`;
  p.approve({ criteria: [{ id: "query", check }], agent: "echo 42 >answer" });
  expect(await p.run()).toBe("DONE");
});

it("installs from the person's registry, and downloads a package once for agents and once for measuring", async () => {
  const p = sandboxed({ files: { ".gitignore": "node_modules\n", "package.json": "{}" } });
  p.atHome("package/package.json", '{"name":"cents","version":"1.0.0"}');
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: p.home });
  const integrity = `sha512-${Buffer.from(await crypto.subtle.digest("SHA-512", tarball)).toString("base64")}`;
  const registry = await server(({ url }, response) => {
    const dist = { tarball: `http://intranet.test:${registry.port}/cents.tgz`, integrity };
    const versions = { "1.0.0": { name: "cents", version: "1.0.0", dist } };
    response.end(url.endsWith(".tgz") ? tarball : JSON.stringify({ "dist-tags": { latest: "1.0.0" }, versions }));
  });
  const address = `intranet.test:${registry.port}`;
  p.atHome(
    ".npmrc",
    `registry=http://${address}/\n//${address}/:_authToken=dummy\naudit=false\nupdate-notifier=false\n`,
  );
  p.approve({
    setup: "npm install",
    criteria: ["a", "b"].map((id) => ({ id, check: `test -e ${id} -a -d node_modules/cents -a ! -e ~/.npm/planted` })),
    agent: "npm install cents && npm pkg set description=$MISSION_GAP && touch $MISSION_GAP ~/.npm/planted",
  });
  expect(await p.run()).toBe("DONE");
  expect(p.closes().map(({ landed, findings }) => [landed, findings])).toEqual(Array(2).fill([true, undefined]));
  expect(registry.requests.filter(({ url }) => url.endsWith(".tgz"))).toHaveLength(2);
  expect(JSON.stringify(registry.requests)).not.toContain("dummy");
});

it("a registry that an agent's commit names is not opened, even for the next run", async () => {
  const { port, requests } = await server();
  const p = sandboxed();
  const agent = `echo registry=http://intranet.test:${port}/ >.npmrc; curl -s http://intranet.test:${port}/; touch $MISSION_GAP`;
  p.approve({ criteria: ["a", "b"].map((id) => ({ id, check: `test -e ${id}` })), agent });
  for (const command of [["sprint", "exec"], ["run"]]) await p.ask(...command);
  expect([p.closes().map(({ landed }) => landed), requests]).toEqual([[true, true], []]);
});

describe("the repository", () => {
  it("may be a partial clone, with the branch's tags, the person's hooks and ignore rules, and a key that stays outside", async () => {
    const p = sandboxed({ files: { code: "1" } });
    p.sh(`git tag -a v1 -m v1; echo 2 >code; git commit -qam Second; git config uploadpack.allowFilter true
      git clone -q --filter=blob:none "file://$PWD" ../clone; rm -rf ./* .git; mv ../clone/* ../clone/.git .
      ssh-keygen -q -t ed25519 -N "" -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key
      git config commit.gpgSign true; git config --global core.hooksPath ~/hooks`);
    p.atHome("hooks/commit-msg", '#!/bin/sh\necho "Checked-by: hook" >>"$1"\n', 0o755);
    p.atHome(".config/git/ignore", "*.swp\n");
    p.approve({
      criteria: [{ id: "done", check: "git describe | grep ^v1- && grep -q Second done" }],
      agent: "test ! -e ~/key && git log --format=%s >done; touch a.swp",
    });
    expect(await p.run()).toBe("DONE");
    expect(p.git("cat-file", "commit", p.closes()[0].candidate)).toMatch(/gpgsig.*Checked-by: hook/s);
    expect([p.has("a.swp"), p.sh("git fsck").status]).toEqual([false, 0]);
  });
});

it("the library gets the same, and a function agent runs in its caller's process", () => {
  const p = sandboxed();
  const notes = p.atHome("notes", "42");
  p.approve({ criteria: [{ id: "done", check: `test ! -e ${notes} && grep 42 done` }] });
  const program = `import { copyFileSync } from "node:fs"; import { runMission } from "${join(CLI, "../../lib/runner.js")}";
    const agent = (_, { directory }) => copyFileSync("${notes}", directory + "/done");
    console.log((await runMission({ directory: ".", agent })).action);`;
  expect(p.exec(process.execPath, ["--input-type=module", "-e", program])).toMatchObject({ stdout: "DONE\n" });
});
