import { describe, expect, it } from "vitest";
import { findCommand, leadingWords, parseCall } from "../packages/cli/src/entry/arguments.ts";
import { commandHelp } from "../packages/cli/src/entry/help.ts";
import { COMMANDS } from "../packages/cli/src/specs/all.ts";
import { project } from "./support/project.ts";

const mission = { criteria: [{ id: "a", check: "test -f a" }], policy: { attemptsPerGap: 1, rounds: 1 } };

describe("the CLI", () => {
  it.each(COMMANDS.map((command) => [command.name, command]))(
    "has an example for `%s` that it would accept",
    (name, command) => {
      expect(commandHelp(command)).toContain(`Example:\n  ${command.example}`);
      const typed = command.example.slice(command.example.indexOf(`mission ${name}`));
      const words = typed.match(/"[^"]*"|'[^']*'|\S+/g).slice(1);
      const argv = words.slice(
        0,
        [...words, "|"].findIndex((word) => /^[|&<>]/.test(word)),
      );
      expect(findCommand(leadingWords(argv, COMMANDS), COMMANDS)).toBe(command);
      expect(parseCall(argv, command)).toBeDefined();
    },
  );

  it("answers wrong usage with 64, the cause and no stack", () => {
    const folder = project({ git: false });
    const cases = [
      [["tik"], 'Did you mean "tick"?'],
      [["goal"], "Say which: goal derive"],
      [["tick", "--peak"], "Did you mean --peek?"],
      [["tick", "--now", "tomorrow"], "--now takes a date"],
      [["tick", "-C", "nowhere"], "not a folder"],
      [["sprint", "close", "--usd", "-1"], "--usd takes a number"],
      [["sprint", "close", "--outcome", "skipped"], "one of done, failed, aborted"],
      [["sprint", "close", "--note", "--json"], "--note needs a value"],
      [["events", "emit", "x.a", "--data", "{"], "--data is not JSON"],
      [["accept"], "ID is missing"],
    ];
    for (const [args, cause] of cases) {
      const { status, stdout, stderr } = folder.mission(...args);
      expect([status, stdout + stderr]).toEqual([64, expect.stringContaining(cause)]);
      expect(stderr).not.toMatch(/\n\s+at /);
    }
    expect(folder.mission("goal", "retire", "--help")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Example:"),
    });
  });

  it("makes nothing in a folder that has no mission", () => {
    const folder = project({ git: false });
    for (const command of ["tick", "run", "approve", "assess", "sprint exec", "stop", "events emit x.a"]) {
      const { status, cause, step, problems } = folder.json(...command.split(" "));
      expect([command, status, cause ?? step?.cause ?? problems[0].code]).toEqual([command, 2, "no-mission"]);
    }
    expect(folder.sh("ls -A").stdout).toBe("");
  });

  it("needs approval of the file's content, not of its bytes", () => {
    const night = project({ mission, files: { a: "" } });
    night.mission("run");
    const text = night.read("mission.yaml");
    const tickWith = (content) => {
      night.write("mission.yaml", content);
      const { action, cause, reason } = night.json("tick", "--peek");
      return `${cause ?? action}: ${reason}`;
    };
    expect(tickWith(`\uFEFF# tonight\r\n${text.replaceAll("\n", "\r\n")}`)).toMatch(/^DONE/);
    expect(tickWith(text.replace("test -f a", "'true'"))).toMatch(/^unapproved/);
    expect(tickWith(Buffer.from(`\uFEFF${text}`, "utf16le"))).toMatch(/^unapproved: .*UTF-8/s);
    expect(tickWith(`${text}#${"x".repeat(1 << 20)}`)).toMatch(/^unapproved: .*1 MiB/s);
  });

  it("takes a goal through its life by hand, and refuses it for good once it is retired", () => {
    const night = project({ mission: { ...mission, mode: "spoon-fed" } });
    night.sh("mission assess; mission evaluate");
    expect(night.json("tick")).toMatchObject({ cause: "pick-goal", gaps: ["a"] });
    const [{ id, actor }] = night.json("goal", "derive", "--pick", "a").events;
    expect(actor).toEqual({ role: "human", name: "Ada" });
    expect(night.json("goal", "next").next).toEqual({ kind: "sprint", gap: "a" });
    night.mission("sprint", "start");
    expect(night.json("tick")).toMatchObject({ status: 4, action: "WAIT" });
    expect(night.mission("sprint", "close", "--note", "- \u001b[2Jtried\nit").stdout).toMatch(
      /^Sprint \w{6} [^\n\p{Cc}]*- tried it[^\n]*\n$/u,
    );
    night.sh(
      "mission assess; mission evaluate; mission goal retire; mission lift; mission evaluate; mission goal derive --pick a",
    );

    const suffix = id.slice(-6).toLowerCase();
    expect(night.json("goal", "check", suffix)).toMatchObject({ status: 2, goal: id, state: "retired" });
    expect(night.json("goal", "retire", suffix)).toEqual({ status: 0, events: [] });
    for (const args of [
      ["goal", "next", suffix],
      ["goal", "close", id],
      ["sprint", "start", "--goal", suffix],
    ]) {
      expect(night.json(...args).problems[0].code).toBe("goal-retired");
    }
  });

  it.each([
    "postgres://u:hunter2@h/db",
    "postgres://h/db?sslpassword=hunter2",
    'postgres://h/db?password=a"hunter2',
    "host=h password=hunter2",
    `host=h password = 'a" &hunter2' user=u`,
    "host=h password  = hunter2",
    "PGPASSWORD=hunter2",
  ])("masks the password when it quotes %s", (typed) => {
    const night = project({ mission, git: false });
    expect(night.mission(typed).stderr).toMatch(/\[masked\].*" is not a command/);
    for (const args of [[typed], ["why", typed], ["-C", typed, "status"]]) {
      const { stdout, stderr } = night.mission(...args);
      expect(stdout + stderr).not.toMatch(/hunter2/i);
    }
  });

  it("is quiet when its reader closes the pipe", () => {
    const night = project({ mission });
    night.mission("events", "emit", "x.big", "--data", JSON.stringify("x".repeat(120_000)));
    expect(night.sh("(mission log --json; echo $? >&2) | head -c 1; (sleep 0.1; mission --help) | true")).toMatchObject(
      { stdout: "{", stderr: "0\n" },
    );
  });
});
