import { WriteStream } from "node:tty";
import { PLAIN_SCREEN, type Screen } from "@mission-ledger/views/terminal/layout";
import picocolors from "picocolors";

const NARROWEST = 40;

/** The terminal as it is now, up to 80 columns. Node's own rules decide colour: NO_COLOR, FORCE_COLOR and TERM. */
export function terminalScreen({ columns, rows }: NodeJS.WriteStream): Screen {
  const { green, red, yellow, dim, bold } = picocolors.createColors(WriteStream.prototype.hasColors());
  const tones = { good: green, bad: red, warn: yellow, faint: dim, strong: bold };
  return {
    width: Math.max(NARROWEST, Math.min(columns || PLAIN_SCREEN.width, PLAIN_SCREEN.width)),
    height: rows ? rows - 1 : PLAIN_SCREEN.height,
    paint: (tone, text) => tones[tone](text),
  };
}
