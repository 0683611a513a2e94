import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { faultOutput, type HookOutput } from "../hook/output.ts";
import { type Context, type HostApi, ourMessage, tell } from "./host-api.ts";

/** Timers stand still while a laptop sleeps, so the wall clock is looked at instead. */
const POLL_MS = 1000;
const TURN_ENDINGS = ["Stop", "StopFailure", "Interrupt"];

/** A reload keeps no module's variables. */
const kept = globalThis as { missionReload?: { lastMessage: string; nextTurn: number | undefined } };

/** Rings once, at a time on the wall clock. It never keeps the host from exiting. */
class Alarm {
  #timer: NodeJS.Timeout | undefined;
  /** Undefined unless it is set. */
  instant: number | undefined;

  set(instant: number, ring: () => Promise<void>): void {
    this.clear();
    this.instant = instant;
    this.#timer = setInterval(() => {
      if (Date.now() < instant) return;
      this.clear();
      // It fails if the host has replaced the session. Left unhandled, that would end the host.
      ring().catch(() => undefined);
    }, POLL_MS).unref();
  }

  clear(): void {
    clearInterval(this.#timer);
    this.instant = undefined;
  }
}

/** Which host this is, and how to start the CLI. */
export interface Installation {
  host: "pi" | "omp";
  node: string;
  cli: string;
}

/**
 * The extension decides nothing. It asks the CLI, in a process of its own, so that every host follows the same rules,
 * and no fault of ours can take the host down.
 */
export class Link {
  readonly #api: HostApi;
  readonly #installation: Installation;
  readonly #inTurn = pLimit(1);
  readonly #nextRetro = new Alarm();
  /** The turn that the agent has asked to have later. */
  readonly nextTurn = new Alarm();
  /** The agent's last turn ended with a continuation. */
  wasSentBack = false;
  /** The message that ended the agent's last turn. */
  lastMessage = "";
  #hasEnded = false;

  constructor(api: HostApi, installation: Installation) {
    this.#api = api;
    this.#installation = installation;
  }

  get isAsking(): boolean {
    return this.#inTurn.activeCount + this.#inTurn.pendingCount > 0;
  }

  /** Never rejects. */
  run(context: Context, args: string[], input = ""): Promise<{ ok: boolean; out: string; error: string }> {
    const { node, cli } = this.#installation;
    return new Promise((resolve) => {
      // An upgrade of Node removes the one that did the install.
      const child = execFile(
        existsSync(node) ? node : "node",
        [cli, ...args],
        { cwd: context.cwd },
        (failure, out, error) =>
          resolve({ ok: !failure, out: out.trim(), error: error.trim() || (failure?.message ?? "") }),
      );
      child.stdin?.on("error", () => undefined).end(input);
    });
  }

  /** Events are answered in order, so a stop is judged after the tool calls before it are noted. */
  ask(context: Context, event: string, fields: object = {}): Promise<HookOutput> {
    const input = JSON.stringify({
      hook_event_name: event,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      will_wake: this.nextTurn.instant !== undefined,
      ...fields,
    });
    return this.#inTurn(async (): Promise<HookOutput> => {
      const { ok, out, error } = await this.run(context, ["hook", this.#installation.host], input);
      const output: HookOutput = ok ? JSON.parse(out || "{}") : faultOutput(error);
      if (this.#hasEnded) return {};
      if (TURN_ENDINGS.includes(event)) this.wasSentBack = output.decision === "block";
      if (output.systemMessage) tell(context, output.systemMessage);
      if (context.hasUI) context.ui.setStatus("mission", output.status);
      if (output.wakeAt === undefined) this.#nextRetro.clear();
      else this.#awaitRetro(context, output.wakeAt);
      return output;
    });
  }

  /** An agent at work gets it with its next tool call. Sent sooner, it could cut in behind a question to the person. */
  #awaitRetro(context: Context, instant: number): void {
    this.#nextRetro.set(instant, async () => {
      if (!context.isIdle() || this.isAsking) return this.#awaitRetro(context, instant);
      await this.inform(context, "Timer", { last_assistant_message: this.lastMessage }, { wakes: true });
    });
  }

  wakeAt(context: Context, instant: number): void {
    this.nextTurn.set(instant, () => this.inform(context, "Wake", {}, { wakes: true }));
  }

  /** Asks, and puts what is meant for the model in front of it at its next step. */
  async inform(context: Context, event: string, fields: object, { wakes }: { wakes: boolean }): Promise<void> {
    const text = (await this.ask(context, event, fields)).hookSpecificOutput?.additionalContext;
    if (!text) return;
    // In OMP a steer interrupts the tools that are running, and an aside always wakes an idle agent.
    const deliverAs = this.#installation.host === "omp" ? "aside" : "steer";
    const quietly = context.isIdle() ? {} : ({ deliverAs } as const);
    this.#api.sendMessage(ourMessage(text), wakes ? { deliverAs, triggerTurn: true } : quietly);
  }

  /** At a reload the conversation goes on, with a new copy of the extension. */
  async end(context: Context, isReload: boolean): Promise<void> {
    if (isReload) kept.missionReload = { lastMessage: this.lastMessage, nextTurn: this.nextTurn.instant };
    this.#hasEnded = true;
    this.#nextRetro.clear();
    this.nextTurn.clear();
    if (!isReload) await this.ask(context, "SessionEnd");
  }

  async afterReload(context: Context): Promise<void> {
    const { lastMessage = "", nextTurn } = kept.missionReload ?? {};
    this.lastMessage = lastMessage;
    if (nextTurn !== undefined) this.wakeAt(context, nextTurn);
    await this.ask(context, "Status");
  }
}
