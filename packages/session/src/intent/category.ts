const SAME_AS = new Map([
  ...["doc", "documentation", "content"].map((name) => [name, "docs"] as const),
  ...["bugfix", "bug fix", "bugfixes", "fix", "feature", "features", "coding"].map((name) => [name, "code"] as const),
]);

/** One name for all the spellings and synonyms of a category. A remark after the name is passed over. */
export function categoryGroup(category: string): string {
  const [name = ""] = category
    .normalize("NFKC")
    .replace(/^[^\p{L}\p{N}]+/u, "")
    .split(/[(),;.|/'\]—–#]| - /, 1);
  const spelled = name
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();
  return SAME_AS.get(spelled) ?? (spelled || category);
}
