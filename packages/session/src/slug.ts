import { cut } from "@mission-ledger/core/words";

const LONGEST_SLUG = 50;

/** A goal's short name: its task in a contract, and part of its file's name in the archive. */
export function slugOf(text: string): string {
  const words = text
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "-");
  return cut(words.replace(/^-/, ""), LONGEST_SLUG).replace(/-$/, "") || "session";
}
