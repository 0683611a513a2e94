import { describe, expect, it } from "vitest";
import { isJson } from "../../src/json.ts";
import { oneLine, plain, plainJson, shellWord } from "../../src/plain.ts";
import { listed, numberText, shortened } from "../../src/words.ts";

describe("text from users and agents", () => {
  it("can't drive a terminal, or pass for further lines", () => {
    expect(plain("\u001b[1;31mred\u001b[m \u001b]0;title\u0007bell\u0007")).toBe("red bell");
    expect(oneLine(" one\n\n two ")).toBe("one two");
    expect(plainJson("\u009b")).toBe('"\\u009b"');
  });

  it("is one word to a shell", () => {
    expect(["a/b.txt", "$(id) x", "it's", ""].map(shellWord)).toEqual(["a/b.txt", "'$(id) x'", "'it'\\''s'", "''"]);
  });

  it("is told from JSON", () => {
    expect(["{}", "{"].map(isJson)).toEqual([true, false]);
  });

  it("shows that it was cut", () => {
    expect([shortened("abc", 3), shortened("abcd", 3), listed(["a", "b"], 1, 2)]).toEqual([
      "abc",
      "ab…",
      "a and 3 more",
    ]);
  });
});

it("rounds a number to six digits, but never to a whole one that would seem to meet its target", () => {
  expect([1 / 3, 1000000.5].map(numberText)).toEqual(["0.333333", "1000000.5"]);
});
