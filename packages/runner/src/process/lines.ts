import { StringDecoder } from "node:string_decoder";

export interface LineSplitter {
  add(chunk: Buffer): void;
  end(): void;
}

/** Unlike readline, it keeps only the start of a very long line, so output with no newline costs no memory. */
export function splitLines(longest: number, onLine: (line: string) => void): LineSplitter {
  const decoder = new StringDecoder();
  let open = "";
  const extend = (text: string): string => (open.length < longest ? open + text : open);
  return {
    add(chunk: Buffer): void {
      const parts = decoder.write(chunk).split("\n");
      const rest = parts.pop() ?? "";
      for (const part of parts) {
        onLine(extend(part));
        open = "";
      }
      open = extend(rest);
    },
    end(): void {
      const last = extend(decoder.end());
      if (last !== "") onLine(last);
    },
  };
}
