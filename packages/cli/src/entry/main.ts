import { plainJson } from "@mission-ledger/core/plain";
import { print } from "../output.ts";
import { type Answer, type CommandSpec, EXIT } from "../spec.ts";
import { COMMANDS } from "../specs/all.ts";
import { findCommand, leadingWords, parseCall } from "./arguments.ts";

declare const VERSION: string;

async function main(argv: string[]): Promise<number> {
  const words = leadingWords(argv, COMMANDS);
  const command = findCommand(words, COMMANDS);
  try {
    const call = command && parseCall(argv, command);
    // `plan` and `start` make a new mission, unless they add to one.
    if (call && command.options?.mission && (!command.options.add || call.flag("add")))
      await (await import("../open.ts")).locate(call);
    const { json, text, exit = EXIT.ok } = call ? await (await command.load())(call) : await help(argv, words, command);
    const output = call?.json ? json !== undefined && plainJson(json) : text;
    if (output) print(output);
    return exit;
  } catch (error) {
    if (command?.name === "hook") {
      print((await import("../commands/hook.ts")).hookFault(error).text ?? "");
      return EXIT.ok;
    }
    const { reportFailure } = await import("./failure.ts");
    return reportFailure(error, `mission ${command ? `${command.name} ` : ""}--help`, argv);
  }
}

async function help(argv: string[], words: string[], command: CommandSpec | undefined): Promise<Answer> {
  const { commandHelp, inGroup, overview, unknownCommand } = await import("./help.ts");
  if (argv.includes("--version") && !command) return { text: VERSION };
  const topic = words[0] === "help" ? words.slice(1) : words;
  const subject = command ?? findCommand(topic, COMMANDS);
  if (subject) return { text: commandHelp(subject) };
  const isAsked = topic !== words || argv.includes("--help") || argv.includes("-h");
  if (argv.length === 0) return { text: overview(COMMANDS, undefined), exit: EXIT.usage };
  if (isAsked && (topic.length === 0 || topic[0] === "all" || inGroup(COMMANDS, topic[0]).length > 0))
    return { text: overview(COMMANDS, topic[0]) };
  throw unknownCommand(topic, COMMANDS);
}

void main(process.argv.slice(2)).then((exit) => {
  process.exitCode = exit;
});
