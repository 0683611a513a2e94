import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { problem, RefusalError } from "@mission-ledger/core/problem";
import { isSame } from "@mission-ledger/core/same";
import type { WrittenMission } from "@mission-ledger/core/schema/written-mission";
import { MISSION_FILE } from "@mission-ledger/git/own-files";
import { isMap, isNode, isScalar, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { loadMissionFile } from "./load.ts";
import { quoteTargets, withPlainSpaces } from "./normalize.ts";
import { parseMissionFile } from "./parse.ts";
import { yamlText } from "./write.ts";

// The file is the person's, so it is never written anew from its content. New items are put into its text, and the
// result is read back before it is saved.

const LISTS = ["criteria", "protect", "constraints", "context"] as const;

export type Additions = Pick<WrittenMission, (typeof LISTS)[number]>;

/** Adds items to the lists of the mission file, and gives its path. Throws a `RefusalError`, with the file as it was. */
export function addToMissionFile(root: string, additions: Additions): string {
  const { written } = loadMissionFile(root);
  const path = join(root, MISSION_FILE);
  const source = readFileSync(path, "utf8");
  const text = withAdditions(source, additions);
  const parsed = parseMissionFile(text.replace(/^\uFEFF/, ""));
  const holdsAll = (read: WrittenMission): boolean =>
    LISTS.every((key) => {
      const [before = [], added = [], now = []] = [written[key], additions[key], read[key]];
      return now.length === before.length + added.length && isSame(now.slice(0, before.length), before);
    });
  if ("errors" in parsed || !holdsAll(parsed.written)) {
    const why = "errors" in parsed ? parsed.errors.join(" ") : "Its lists are written in a way that can't be added to.";
    const message = `${MISSION_FILE} is left as it is. ${why} Add these yourself:\n${yamlText(additions)}`;
    throw new RefusalError(problem("mission-invalid", message));
  }
  writeFileSync(path, text);
  return path;
}

export function withAdditions(source: string, additions: Additions): string {
  const [, mark = "", body = ""] = /^(\uFEFF?)(.*)$/s.exec(source) ?? [];
  let text = quoteTargets(withPlainSpaces(body.replace(/\r\n?/g, "\n")));
  for (const key of LISTS) {
    const { contents } = parseDocument(text, { uniqueKeys: false, logLevel: "silent" });
    const items: unknown[] = additions[key] ?? [];
    if (items.length > 0 && isMap(contents)) text = withItems(text, contents, key, items);
  }
  return mark + text.replaceAll("\n", /\r\n?/.exec(source)?.[0] ?? "\n");
}

function withItems(text: string, top: YAMLMap, key: string, items: unknown[]): string {
  const splice = (from: number, to: number, added: string): string => text.slice(0, from) + added + text.slice(to);
  const indentAt = (offset: number): string => " ".repeat(offset - text.lastIndexOf("\n", offset - 1) - 1);
  const asFlow = items.map((item) => JSON.stringify(item)).join(", ");
  /** After the line that ends a collection's last item, and so before any comments that follow it. */
  const below = (collection: YAMLMap | YAMLSeq, block: string): string => {
    const lineEnd = `${text}\n`.indexOf("\n", endOf(collection) - 1);
    return splice(lineEnd, lineEnd, `\n${block.replace(/^(?=.)/gm, indentAt(collection.range?.[0] ?? 0))}`);
  };
  const pair = top.items.find((one) => isScalar(one.key) && one.key.value === key);
  const list = pair?.value;
  if (!pair) {
    return top.flow
      ? splice(endOf(top), endOf(top), `, "${key}": [${asFlow}]`)
      : below(top, `\n${yamlText({ [key]: items })}`);
  }
  if (isSeq(list) && !list.flow) return below(list, yamlText(items));
  if (isSeq(list) && list.items.length > 0) return splice(endOf(list), endOf(list), `, ${asFlow}`);
  // It is empty, or one item that stands for a list.
  const [from = 0, to = 0] = (isNode(list) && list.range) || [];
  const only = isScalar(list) && list.value !== null ? `${JSON.stringify(String(list.value))}, ` : "";
  const end = from + text.slice(from, to).trimEnd().length;
  return splice(from, end, `${text[from - 1] === ":" ? " " : ""}[${only}${asFlow}]${text[end] === "#" ? " " : ""}`);
}

/** Where a collection's last item ends. The range of a block also takes in the comments after it. */
function endOf(collection: YAMLMap | YAMLSeq): number {
  const last = isMap(collection) ? collection.items.at(-1)?.value : collection.items.at(-1);
  if ((isMap(last) || isSeq(last)) && !last.flow) return endOf(last);
  return (isNode(last) ? last.range?.[1] : undefined) ?? collection.range?.[1] ?? 0;
}
