import { text as readStream } from "node:stream/consumers";
import { MAX_LINE_BYTES } from "@mission-ledger/core/limits";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import type { Reading } from "@mission-ledger/core/schema/commands";
import { readText } from "@mission-ledger/system/files";
import { UsageError } from "./call.ts";

/** The gate checks what is in the array. */
export async function readResults(source: string): Promise<Reading[]> {
  const name = source === "-" ? "stdin" : source;
  const invalid = (why: string): RefusalError => new RefusalError(problem("invalid-results", `${name} ${why}.`));
  const read = source === "-" ? { text: await readStream(upToLimit(process.stdin)) } : readText(source, MAX_LINE_BYTES);
  if (!read) throw new UsageError(`--results names ${source}, which does not exist.`);
  if ("error" in read) throw invalid(read.error);
  try {
    const given = JSON.parse(read.text);
    return given?.results ?? given;
  } catch (error) {
    throw invalid(`is not JSON: ${(error as SyntaxError).message}`);
  }
}

async function* upToLimit(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_LINE_BYTES)
      throw new RefusalError(problem("invalid-results", "stdin is larger than the limit of 1 MiB."));
    yield chunk;
  }
}
