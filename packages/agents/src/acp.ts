// Drives an agent that speaks the Agent Client Protocol. It is loaded only for one, since the SDK is slow to load.

import { PassThrough, Readable, Writable } from "node:stream";
// Only this entry has a turn's `usage`.
import * as acp from "@agentclientprotocol/sdk/unstable";
import { shellWord } from "@mission-ledger/core/plain";
import * as z from "zod/mini";
import { actionOf, type Denial, denialOf } from "./acp-permissions.ts";
import { amount, maybe, text, total, troubleOf } from "./host-output.ts";
import type { Limits } from "./permissions.ts";
import { agentEntry, type HostReport, type Launch, type LaunchRequest, type Trouble } from "./preset.ts";

/** Longer than Gemini CLI spends on a 429 before it says so, or a model on one answer. */
const SILENCE_MINUTES = 10;
/** OpenCode gives every error one code. It reports a bad request at once, and retries a 429 for a minute in silence. */
const RETRYING_MS = 45_000;
/** How long a silent agent has to answer its cancellation. */
const CANCEL_MS = 2000;
const MOST_NUDGES = 5;
const GO_ON = "That was refused, and nobody is there to approve it. Go on without it.";
const RENEWED = "You were interrupted while your login was renewed. Go on from where you were.";

export function launchAcp(request: LaunchRequest, name: string, command: string): Launch {
  const { allow } = request;
  const talk = new Talk(request, name);
  return {
    command: [command.trimEnd(), ...request.prepared.flags.map(shellWord)].join(" "),
    conversation: talk,
    hear: (line) => talk.hear(line),
    report: (): HostReport => ({
      ...talk.report(),
      denied:
        talk.denials.length === 0
          ? undefined
          : { commands: talk.denials.map(({ action }) => action), remedy: remedyFor(talk.denials, command, allow) },
    }),
  };
}

function remedyFor(denials: Denial[], command: string, allow: string[]): string | undefined {
  const more = denials.flatMap(({ commands }) => commands);
  return more.length > 0 ? agentEntry("acp", command, { allow: [...new Set([...allow, ...more])] }) : undefined;
}

/** One session with one prompt. */
class Talk {
  readonly denials: Denial[] = [];
  readonly #request: LaunchRequest;
  readonly #name: string;
  readonly #limits: Limits;
  readonly #toAgent = new PassThrough();
  readonly #fromAgent = new PassThrough();
  /** Those that have not ended. A request for permission may say no more than a call's id. */
  readonly #calls = new Map<string, acp.ToolCallUpdate>();
  readonly #heard: HostReport = {};
  #talking: Promise<void> | undefined;
  #silence: NodeJS.Timeout | undefined;
  #quietSince: number | undefined;
  #sendCancel: (() => void) | undefined;
  #isCancelled = false;
  #isAnswered = false;
  #last: "message" | "refusal" | "other" | undefined;
  #messageId: string | null | undefined;

  constructor(request: LaunchRequest, name: string) {
    const { role, root, top, commands, allow } = request;
    this.#request = request;
    this.#name = name;
    this.#limits = { role, root, top, commands, allow, fileCommands: false };
  }

  begin(brief: string): Readable {
    this.#silence = setTimeout(() => this.#onSilence(), SILENCE_MINUTES * 60_000);
    const stream = acp.ndJsonStream(Writable.toWeb(this.#toAgent), Readable.toWeb(this.#fromAgent) as ReadableStream);
    this.#talking = acp
      .client({ name: "mission-ledger" })
      .onNotification("session/update", ({ params }) => this.#onUpdate(params.update))
      .onRequest("session/request_permission", ({ params }) => this.#onAsked(params))
      .connectWith(stream, (agent) => this.#prompt(agent, `${brief}${afterBrief(this.#request)}`))
      .catch((error: unknown) => this.#onError(error))
      .finally(() => this.#hangUp());
    return this.#toAgent;
  }

  hear(line: string): void {
    // The SDK would answer a banner or a warning with an error.
    if (/^\s*\{/.test(line) && this.#fromAgent.writable) this.#fromAgent.write(`${line}\n`);
  }

  cancel(): void {
    this.#isCancelled = true;
    this.#sendCancel?.();
  }

  async end(): Promise<void> {
    this.#fromAgent.end();
    await this.#talking;
  }

  report(): HostReport {
    const { note, usd, tokens, trouble } = this.#heard;
    const isIdle = this.#isCancelled ? this.#last === undefined : !this.#isAnswered;
    const unanswered: Trouble | undefined = isIdle
      ? { kind: "unanswered", cause: `${this.#name} gave no answer` }
      : undefined;
    return { note: note?.trim() || undefined, usd, tokens, trouble: trouble ?? unanswered };
  }

  async #prompt(agent: acp.ClientContext, brief: string): Promise<void> {
    const { protocolVersion, agentInfo } = await agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      const cause = `${this.#name} speaks version ${protocolVersion} of the protocol, and not ${acp.PROTOCOL_VERSION}`;
      return this.#answered({ kind: "broken", cause });
    }
    const { sessionId } = await agent.request("session/new", { cwd: this.#request.root, mcpServers: [] });
    this.#sendCancel = (): void => void agent.notify("session/cancel", { sessionId }).catch(() => undefined);
    for (let nudges = 0; !this.#isCancelled; nudges++) {
      const { stopReason, usage } = await this.#say(agent, sessionId, nudges === 0 ? brief : GO_ON);
      this.#heard.tokens = total([this.#heard.tokens, amount.parse(usage?.totalTokens)]);
      // The SDK gives an answer before it has handled the updates that came just ahead of it.
      await new Promise(setImmediate);
      // OpenCode ends its turn at a refusal, as if a person were there to say what to do instead.
      const gaveUp = agentInfo?.name === "OpenCode" && this.#last === "refusal" && stopReason === "end_turn";
      if (this.#isCancelled || (gaveUp && nudges < MOST_NUDGES)) {
        this.#last &&= "other";
        continue;
      }
      const cause = `${this.#name} stopped early: ${stopReason}`;
      return this.#answered(stopReason === "end_turn" ? undefined : { kind: "failed", cause });
    }
  }

  /** A turn that ends for want of a login goes on in the same session, once the agent has been lent a newer one. */
  async #say(agent: acp.ClientContext, sessionId: string, text: string): Promise<acp.PromptResponse> {
    this.#onSign();
    try {
      return await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    } catch (error) {
      const isOutdated = this.#troubleIn(error)?.kind === "broken" && (await this.#request.prepared.wasLoginOutdated());
      if (!isOutdated || this.#isCancelled) throw error;
      // Gemini CLI forgets a prompt that its model never answered.
      if (this.#last === undefined) return this.#say(agent, sessionId, text);
      this.#last = "other";
      return this.#say(agent, sessionId, RENEWED);
    }
  }

  #onUpdate(update: acp.SessionUpdate): void {
    const { watcher } = this.#request;
    this.#onSign();
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        if (update.content.type !== "text") return;
        const isSame = this.#last === "message" && update.messageId === this.#messageId;
        this.#heard.note = (isSame ? this.#heard.note : "") + update.content.text;
        [this.#last, this.#messageId] = ["message", update.messageId];
        watcher.doing(this.#heard.note);
        return;
      }
      case "agent_thought_chunk":
        this.#last ??= "other";
        return;
      case "tool_call":
      case "tool_call_update": {
        const call = this.#merged(update);
        if (call.status === "completed" || call.status === "failed") this.#calls.delete(call.toolCallId);
        else watcher.doing(actionOf(call));
        if (update.sessionUpdate === "tool_call_update") return;
        this.#last = "other";
        watcher.goesOn(this.#heard.usd);
        return;
      }
      case "usage_update":
        // `used` is the size of the context, not what was spent.
        if (update.cost?.currency.toUpperCase() === "USD") this.#heard.usd = amount.parse(update.cost.amount);
    }
  }

  #merged(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...this.#calls.get(update.toolCallId), ...Object.fromEntries(given), toolCallId: update.toolCallId };
    this.#calls.set(call.toolCallId, call);
    return call;
  }

  #onAsked({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    this.#onSign();
    if (this.#isCancelled) return { outcome: { outcome: "cancelled" } };
    const call = this.#merged(toolCall);
    // Never `allow_always`, after which the agent would no longer ask.
    const allowOnce = options.find(({ kind }) => kind === "allow_once");
    const objection = this.#request.prepared.start.isSandboxed ? undefined : denialOf(call, this.#limits);
    const denial = objection ?? (allowOnce ? undefined : { action: actionOf(call), commands: [] });
    this.#last = denial ? "refusal" : "other";
    if (denial) {
      this.denials.push(denial);
      this.#calls.delete(call.toolCallId);
    }
    const option = denial ? options.find(({ kind }) => kind === "reject_once") : allowOnce;
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }

  #onSign(): void {
    this.#quietSince = Date.now();
    if (!this.#isAnswered) this.#silence?.refresh();
  }

  /** OpenCode sleeps through a Retry-After of any length without a word. A command may be quiet for as long as it runs. */
  #onSilence(): void {
    if (this.#calls.size > 0) return void this.#silence?.refresh();
    this.#answered({ kind: "throttled", cause: `${this.#name} was silent for ${SILENCE_MINUTES} minutes` });
    this.cancel();
    this.#silence = setTimeout(() => this.#hangUp(), CANCEL_MS);
  }

  #onError(error: unknown): void {
    const trouble = this.#troubleIn(error);
    if (trouble) this.#answered(trouble);
  }

  /** Any other error says that the connection closed, and how the process ended tells more. */
  #troubleIn(error: unknown): Trouble | undefined {
    if (!(error instanceof acp.RequestError) || this.#isCancelled) return undefined;
    const { code, message, data } = error;
    const more = errorData.parse(data);
    const detail = typeof more === "string" ? more : (more?.details ?? more?.message);
    const said = detail && !message.includes(detail) ? `${message}: ${detail}` : message;
    // Gemini CLI gives the model server's status as the code.
    const status = code >= 400 && code < 600 ? code : undefined;
    const wasRetried = this.#quietSince !== undefined && Date.now() - this.#quietSince >= RETRYING_MS;
    return troubleOf(this.#name, { message: said, status, wasRetried });
  }

  #answered(trouble: Trouble | undefined): void {
    this.#isAnswered = true;
    this.#heard.trouble = trouble;
  }

  #hangUp(): void {
    clearTimeout(this.#silence);
    this.#toAgent.end();
    if (this.#isAnswered) this.#request.watcher.finished(true);
  }
}

const errorData = maybe(z.union([z.string(), z.object({ details: text, message: text })]));

function afterBrief(request: LaunchRequest): string {
  const { memory, start } = request.prepared;
  const remembered = memory && `\nYour memory of this project:\n\n${memory}\n`;
  return start.isSandboxed || request.allow.includes("*") ? remembered : `${whatMayRun(request)}${remembered}`;
}

function whatMayRun({ role, allow }: LaunchRequest): string {
  const more = allow.length > 0 ? `, and these: ${allow.map((command) => `\`${command}\``).join(", ")}` : "";
  return `\nNobody can approve a command in this session. You may run the checks named above, exactly as they are written${more}. Others may be refused, so use your own tools to read${role === "judge" ? "" : " and edit"} files.\n`;
}
