/** The ids of a run's tests. Names repeat, so these may too. */
export interface TestList {
  passed: string[];
  failed: string[];
  skipped: string[];
  /** Those of `failed` that are no test, but the runner's word that some tests would not load. */
  unloaded: string[];
}

/** Each of `others` takes away one of `ids`. */
export function without(ids: string[], others: string[]): string[] {
  const left = new Map<string, number>();
  for (const id of others) left.set(id, (left.get(id) ?? 0) + 1);
  return ids.filter((id) => {
    const count = left.get(id) ?? 0;
    left.set(id, count - 1);
    return count <= 0;
  });
}

/** Each of `others` keeps one of `ids`. */
export function among(ids: string[], others: string[]): string[] {
  return without(ids, without(ids, others));
}

export function ranIn({ passed, failed }: TestList): string[] {
  return [...passed, ...failed];
}

export function hasNewLoadFailure(before: TestList, after: TestList): boolean {
  return without(after.unloaded, before.failed).length > 0;
}
