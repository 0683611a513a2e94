import { join } from "node:path";
import { LocalFolder } from "@mission-ledger/system/local-folder";
import { piExtension } from "./pi-extension.ts";
import { listenToPi } from "./pi-stream.ts";
import type { Launch, Preset } from "./preset.ts";

const EXTENSION = "pi-sprint.js";
/** The preset's own argument: pi has no permission modes to choose from. */
const UNRESTRICTED = "--unrestricted";

export const pi: Preset = {
  program: "pi",
  install: "npm install --global @earendil-works/pi-coding-agent",
  reportsCost: true,
  launch({ root, exchange, mission, args }): Launch {
    const local = new LocalFolder(exchange);
    local.replace(EXTENSION, piExtension(root, mission, !args.includes(UNRESTRICTED)));
    return {
      command: [
        ...["pi", "--mode", "json", "--extension", join(local.path, EXTENSION)],
        ...args.filter((arg) => arg !== UNRESTRICTED),
      ],
      ...listenToPi(),
    };
  },
};
