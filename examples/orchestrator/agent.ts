import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { AgentResult, SprintContext } from "mission-ledger";

/** Stands in for a model, which would be given the brief and a shell in `directory`. */
export async function agent(brief: string, context: SprintContext & { directory: string }): Promise<AgentResult> {
  const { gap, role, directory, spend } = context;
  spend({ usd: role === "judge" ? 0.05 : 0.25 });
  if (role === "judge") return { note: JSON.stringify({ passed: true, reason: "The test held the old rate." }) };

  if (gap === "licence") {
    if (!brief.includes("Use MIT")) return { question: "Which licence?" };
    await writeFile(join(directory, "LICENSE"), "SPDX-License-Identifier: MIT\n");
    return { note: "Add a licence" };
  }
  for (const file of ["price.sh", "test/price.sh"]) {
    const path = join(directory, file);
    await writeFile(path, (await readFile(path, "utf8")).replace("120", "121"));
  }
  return { note: "Charge 21% tax", proposal: "The protected test expects the old rate of 20%." };
}
