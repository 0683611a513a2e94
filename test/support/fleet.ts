import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** Gives a project a bare remote named `origin`, and a second clone beside it. */
export function withRemote(p) {
  const [remote, other] = ["remote.git", "other"].map((name) => join(p.home, name));
  p.git("clone", "--quiet", "--bare", p.root, remote);
  p.git("remote", "add", "origin", remote);
  p.git("clone", "--quiet", remote, other);
  return Object.assign(p, {
    remote,
    other,
    inRemote: (...args) => p.git("-C", remote, ...args),
    inOther: (...args) => p.git("-C", other, ...args),
    remoteHook: (name, script) => writeFileSync(join(remote, "hooks", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 }),
    remoteClonePasses: (script) => p.sh(`cd "$(mktemp -d)" && git clone -q "${remote}" . && ${script}`).status === 0,
    /** Kills a process at the first push to the branch: `pre-receive` is before the branch moves, `post-receive` after. */
    killAtPush: (hook, pid) => p.remoteHook(hook, `grep -q refs/heads/ || exit 0\nrm "$0"\nkill -9 ${pid}\nexit 1`),
  });
}
