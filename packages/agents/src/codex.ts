import { listenToCodex } from "./codex-stream.ts";
import { hasFlag } from "./flags.ts";
import type { Preset } from "./preset.ts";

/** Codex refuses `--sandbox` twice, or beside these. */
const SANDBOX_FLAGS = ["--sandbox", "-s", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo"];

export const codex: Preset = {
  program: "codex",
  install: "npm install --global @openai/codex",
  reportsCost: false,
  launch: ({ args }) => ({
    command: [
      ...["codex", "exec"],
      ...["--json", "--skip-git-repo-check"].filter((flag) => !hasFlag(args, flag)),
      ...(hasFlag(args, ...SANDBOX_FLAGS) ? [] : ["--sandbox", "workspace-write"]),
      ...args,
    ],
    ...listenToCodex(),
  }),
};
