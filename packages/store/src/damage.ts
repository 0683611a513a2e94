import type { Problem } from "@mission-ledger/core/problem";

/** Why a ledger can't be read. Nothing is decided or appended until it is mended. */
export interface Damage extends Problem {
  code: "ledger-damaged" | "upgrade";
  line: number;
}

export const IN_UTF16 = "it is in UTF-16, and a ledger must be saved as UTF-8";

/** What is wrong with one line. */
export class BadLine extends Error {
  readonly code: Damage["code"];

  constructor(cause: string, code: Damage["code"] = "ledger-damaged") {
    super(cause);
    this.code = code;
  }

  at(line: number): Damage {
    const { code } = this;
    return code === "upgrade"
      ? {
          code,
          line,
          message: `Line ${line} of the ledger is from a newer release: ${this.message}. Upgrade mission-ledger.`,
        }
      : { code, line, message: `The ledger is damaged at line ${line}: ${this.message}.`, hint: "mission repair" };
  }
}
