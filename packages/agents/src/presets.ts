import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { pi } from "./pi.ts";
import type { Preset } from "./preset.ts";

export const PRESETS: Record<string, Preset> = { claude, codex, pi };
