import { crc32 } from "node:zlib";

declare const BUILD_ID: string | undefined;

/** A hash of the sources, set by the build, so that one release never trusts what another has cached. */
const BUILD = typeof BUILD_ID === "string" ? BUILD_ID : "source";

/** JSON for a cache, behind a checksum of itself and of this build. */
export function toCheckedJson(value: unknown): string {
  const json = JSON.stringify(value);
  return `${checksum(json)}\n${json}`;
}

/** Undefined if the text is cut short, edited, or from another build. */
export function fromCheckedJson<Value>(text: string | undefined): Value | undefined {
  const lineEnd = text?.indexOf("\n") ?? -1;
  if (text === undefined || lineEnd < 0) return undefined;
  const json = text.slice(lineEnd + 1);
  return text.slice(0, lineEnd) === checksum(json) ? JSON.parse(json) : undefined;
}

function checksum(json: string): string {
  return `${BUILD} ${crc32(json)}`;
}
