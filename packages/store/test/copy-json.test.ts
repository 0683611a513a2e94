import { expect, it } from "vitest";
import { copyJson } from "../src/copy-json.ts";

it("shares nothing with the original, and keeps a key named __proto__ as a key", () => {
  const text = '{"__proto__":{"list":[{"deep":null}]},"constructor":1}';
  const original = JSON.parse(text);
  const copy = copyJson(original);
  expect(JSON.stringify(copy)).toBe(text);
  Object.values(copy)[0].list[0].deep = "changed";
  expect(JSON.stringify(original)).toBe(text);
});
