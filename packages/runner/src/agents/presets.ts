import type { Preset } from "./preset.ts";

export const PRESETS: Record<string, Preset> = {};
