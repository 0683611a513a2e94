import { execFile } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { endProcesses } from "@mission-ledger/system/strays";
import { onTestFinished } from "vitest";

const PATIENCE_MS = 90_000;

/** For each host: what a person would have answered at its first start, its command, and a sign that it takes input. */
const INTERFACES = {
  claude: {
    prepare: ({ writeHome, root, env }) =>
      writeHome(
        ".claude.json",
        JSON.stringify({
          hasCompletedOnboarding: true,
          theme: "dark",
          customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY.slice(-20)], rejected: [] },
          projects: { [root]: { hasTrustDialogAccepted: true } },
        }),
      ),
    command: "claude --permission-mode default --allowedTools Bash",
    ready: /❯/,
  },
  codex: {
    prepare: ({ home, root }) =>
      appendFileSync(join(home, ".codex/config.toml"), `[projects."${root}"]\ntrust_level = "trusted"\n`),
    command: "codex --dangerously-bypass-hook-trust --sandbox danger-full-access -c allow_login_shell=false",
    ready: /stand-in.*project/,
  },
  pi: { prepare: () => undefined, command: "pi --approve", ready: /mission\.js.*stand-in/ },
};

/** Starts a `hostProject`'s host in its terminal interface, in a tmux server of its own that ends with the test. */
export async function openTerminal(name, repo, { cwd = repo.root, command = INTERFACES[name].command } = {}) {
  const { prepare, ready } = INTERFACES[name];
  prepare(repo);
  const tmux = async (...args) =>
    (await promisify(execFile)("tmux", ["-u", "-S", join(repo.out, "tmux"), ...args], { env: repo.env })).stdout;
  const size = ["-x", "110", "-y", "200"];
  const pane = Number(await tmux("new-session", "-d", "-P", "-F", "#{pane_pid}", ...size, "-c", cwd, command));
  onTestFinished(async () => {
    await endProcesses({ group: pane });
    // The server goes with its last pane.
    await tmux("kill-server").catch(() => undefined);
  }, 60_000);

  const terminal = {
    screen: async () =>
      (await tmux("capture-pane", "-p", "-J", "-S", "-")).replace(/ +$/gm, "").replace(/\n{3,}/g, "\n\n"),
    press: (key) => tmux("send-keys", key),
    async type(line) {
      await tmux("send-keys", "-l", "--", line);
      // An Enter that comes with the text is taken as part of a paste.
      await terminal.shows(line.slice(-20));
      await sleep(500);
      await terminal.press("Enter");
    },
    /** Resolves to the screen, once it has the text. Lines that the host wrapped count as one. */
    async shows(wanted) {
      for (const end = Date.now() + PATIENCE_MS; ; await sleep(250)) {
        const screen = await terminal.screen();
        const words = screen.replace(/\s+/g, " ");
        if (typeof wanted === "string" ? words.includes(wanted) : wanted.test(words)) return screen;
        if (Date.now() > end) throw new Error(`The screen never showed ${wanted}:\n${screen}`);
      }
    },
  };
  await terminal.shows(ready);
  return terminal;
}
