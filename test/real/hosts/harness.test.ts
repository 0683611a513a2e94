import { expect, it } from "vitest";
import { hostProject } from "./harness.ts";

it.each([
  ["claude", ["--print", "--permission-mode", "acceptEdits"]],
  ["codex", ["exec", "--sandbox", "workspace-write"]],
  ["pi", ["--print"]],
])("%s does what the stand-in scripts", async (name, args) => {
  const script = [{ write: { path: "greeting.txt", content: "hello there\n" } }, { shell: "cat greeting.txt" }, "Bye."];
  const repo = await hostProject(name, { script });

  const { status, stdout, stderr } = await repo.host(args, { input: "Write a greeting." });

  expect(status, stderr).toBe(0);
  expect(stdout).toContain("Bye.");
  expect(repo.model.requests.map(({ latest }) => latest)).toEqual([
    expect.stringContaining("Write a greeting."),
    expect.any(String),
    expect.stringContaining("hello there"),
  ]);
  expect(repo.read("greeting.txt")).toBe("hello there\n");
});
