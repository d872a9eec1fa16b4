// The plugin for OpenCode. A plugin cannot raise OpenCode's prompt, so a call waits for its card.

import { isMainThread } from "node:worker_threads";
import { Card, describe, isFirstToSee, judge, report, serverCommand } from "./hook.ts";
import type { Ending, Payload, Reply } from "./hook.ts";

// The parts of OpenCode's plugin API that are used here.

type Response<T> = Promise<{ data?: T; error?: unknown }>;

interface Client {
  session: { get(request: { path: { id: string } }): Response<SessionInfo> };
  tool: { ids(): Response<string[]> };
  tui: { showToast(request: { body: { message: string; variant: "error" } }): Response<unknown> };
  _client: { post(request: { url: string; body: object }): Response<unknown> };
}

interface SessionInfo {
  parentID?: string;
  agent?: string;
}

interface PluginInput {
  client: Client;
  directory: string;
}

interface Config {
  mcp?: Record<string, unknown>;
}

interface ToolUse {
  tool: string;
  sessionID: string;
  callID: string;
}

interface MessagePart {
  type: string;
  text?: string;
  synthetic?: boolean;
}

interface ToolPart extends ToolUse {
  type: "tool";
  state: {
    status: "pending" | "running" | "completed" | "error";
    error?: string;
    metadata?: { exit?: unknown; background?: unknown };
  };
}

interface PermissionAsked {
  id: string;
  sessionID: string;
  permission: string;
  tool?: { callID: string };
}

type HostEvent =
  | { type: "message.part.updated"; properties: { part: ToolPart | { type: "text" } } }
  | { type: "permission.asked"; properties: PermissionAsked }
  | { type: "permission.replied"; properties: { requestID: string; reply: string } }
  | { type: "session.idle"; properties: { sessionID: string } };

interface Hooks {
  config(config: Config): Promise<void>;
  "chat.message"(input: { sessionID: string }, output: { parts: MessagePart[] }): Promise<void>;
  "experimental.chat.system.transform"(
    input: { sessionID?: string },
    output: { system: string[] },
  ): Promise<void>;
  "experimental.text.complete"(
    input: { sessionID: string },
    output: { text: string },
  ): Promise<void>;
  "tool.execute.before"(input: ToolUse, output: { args: unknown }): Promise<void>;
  event(input: { event: HostEvent }): Promise<void>;
  dispose(): Promise<void>;
}

interface PassedCall {
  payload: Payload;
  /** OpenCode can have several questions about one call, and the owner answers only the first. */
  isApproved: boolean;
  hasEnded: boolean;
}

/** What is kept about one of OpenCode's sessions. Each subagent has a session of its own. */
interface Session {
  /** The fields of a payload that name this session. */
  names: { session_id: string; agent_id?: string; agent_type?: string; cwd: string };
  soul?: string;
  lastMessage?: string;
  /** The calls of this turn that the gate has let through. An id that two of them had is void. */
  calls: Map<string, PassedCall | undefined>;
  /** Stops the hooks that still wait when a turn is interrupted. */
  turn: AbortController;
  /** Settles when the hook has heard of all that has ended. OpenCode does not wait for that. */
  reports: Promise<unknown>;
}

const SERVER = "mudpuppy";
// OpenCode lists its own tools first, and then experimental and custom ones.
const LAST_BUILTIN_TOOL = "apply_patch";
const EDITING_TOOLS = ["edit", "write", "apply_patch"];
const REFUSALS = ["The user rejected permission", "The user has specified a rule"];
// `opencode run` answers its own questions at once. The terminal interface runs us in a worker.
const IS_HEADLESS = isMainThread && process.argv.includes("run");

class Gate {
  private readonly client: Client;
  private readonly directory: string;
  private readonly sessions = new Map<string, Promise<Session>>();
  /** The cards that are open beside OpenCode's prompts, by the prompt's id. */
  private readonly cards = new Map<string, { card: Card; session: Session }>();
  private config: Config = {};

  constructor(client: Client, directory: string) {
    this.client = client;
    this.directory = directory;
  }

  /** This replaces a server of the same name in a project's settings. */
  registerServer(config: Config): void {
    config.mcp = { ...config.mcp, [SERVER]: { type: "local", command: serverCommand() } };
    this.config = config;
  }

  /** A resumed session has no event of its own, so each one starts when it is first seen. */
  session(id: string): Promise<Session> {
    const session = this.sessions.get(id) ?? this.startSession(id);
    this.sessions.set(id, session);
    return session;
  }

  async reportPrompt(sessionID: string, parts: MessagePart[]): Promise<void> {
    // OpenCode marks the text that it adds itself, such as the content of an attached file.
    const texts = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = texts.map((part) => part.text).join("\n");
    const session = await this.session(sessionID);
    // The end of the last turn must not arrive after the start of this one.
    await session.reports;
    const reply = await this.tell(session, "UserPromptSubmit", { prompt });
    if (reply.decision === "deny") throw new Error(reply.reason);
  }

  /** Throws unless the call may run. */
  async checkCall({ tool, sessionID, callID }: ToolUse, args: unknown): Promise<void> {
    const session = await this.session(sessionID);
    const call = {
      ...session.names,
      tool_name: tool,
      tool_input: args,
      tool_use_id: callID,
      tool_origin: await this.toolOrigin(tool),
    };
    const { decision, reason } = await judge("PreToolUse", call, session.turn.signal);
    if (decision !== "allow" && decision !== "none") throw new Error(reason);
    const passed = { payload: call, isApproved: false, hasEnded: false };
    session.calls.set(callID, session.calls.has(callID) ? undefined : passed);
  }

  async handle(event: HostEvent): Promise<void> {
    try {
      if (event.type === "permission.asked") {
        await this.askOwnerToo(event.properties);
      } else if (event.type === "permission.replied") {
        await this.closeCard(event.properties.requestID, event.properties.reply !== "reject");
      } else if (event.type === "message.part.updated" && event.properties.part.type === "tool") {
        await this.reportEnding(event.properties.part);
      } else if (event.type === "session.idle") {
        await this.endTurn(await this.session(event.properties.sessionID));
      }
    } catch (error) {
      // OpenCode does not wait for this handler, so nothing else would see the error.
      this.warn(`mudpuppy: ${describe(error)}`);
    }
  }

  async endSessions(): Promise<void> {
    for (const session of await Promise.all(this.sessions.values())) {
      this.stopWaiting(session);
      await session.reports;
      if (!session.names.agent_id) await this.tell(session, "SessionEnd", {});
    }
  }

  private async startSession(id: string): Promise<Session> {
    const info = (await this.client.session.get({ path: { id } })).data;
    const session: Session = {
      names: { session_id: id, cwd: this.directory },
      calls: new Map(),
      turn: new AbortController(),
      reports: Promise.resolve(),
    };
    if (info?.parentID) {
      const parent = await this.session(info.parentID);
      session.names = { ...parent.names, agent_id: id, agent_type: info.agent };
    } else {
      session.soul = (await this.tell(session, "SessionStart", {})).context;
    }
    return session;
  }

  /** A server's tool is called SERVER_TOOL, and a custom tool can have any name at all. */
  private async toolOrigin(tool: string): Promise<"builtin" | "mudpuppy" | "other"> {
    const couldOffer = (server: string): boolean =>
      tool.startsWith(`${server.replace(/[^\w-]/g, "_")}_`);
    const servers = Object.keys(this.config.mcp ?? {}).filter(couldOffer);
    const { data: ids, error } = await this.client.tool.ids();
    if (!ids) throw new Error(`mudpuppy: cannot list OpenCode's tools: ${JSON.stringify(error)}`);

    if (!ids.includes(tool)) return servers.join() === SERVER ? "mudpuppy" : "other";
    const isCustom = ids.lastIndexOf(tool) > ids.indexOf(LAST_BUILTIN_TOOL);
    return isCustom || servers.length > 0 ? "other" : "builtin";
  }

  /** Puts OpenCode's question to the owner as well, if it is about a call that we have seen. */
  private async askOwnerToo(asked: PermissionAsked): Promise<void> {
    const session = await this.session(asked.sessionID);
    const call = asked.tool && session.calls.get(asked.tool.callID);
    if (IS_HEADLESS || !call || !isAboutCall(asked.permission, call.payload)) return;
    if (call.isApproved) return this.answerPrompt(asked.id, { reply: "once" });

    const card = new Card(call.payload);
    this.cards.set(asked.id, { card, session });
    const { decision, reason } = await card.answer;
    if (decision !== "allow" && decision !== "deny") return;
    // The entry is gone if the prompt has been answered meanwhile.
    if (!this.cards.delete(asked.id)) return;

    call.isApproved = decision === "allow";
    const answer = call.isApproved ? { reply: "once" } : { reply: "reject", message: reason };
    await this.answerPrompt(asked.id, answer);
  }

  /** The client's public method for this cannot pass on a reason. */
  private async answerPrompt(promptID: string, body: object): Promise<void> {
    const url = `/permission/${promptID}/reply`;
    const { error } = await this.client._client.post({ url, body });
    if (error) throw new Error(`OpenCode did not take the answer: ${JSON.stringify(error)}`);
  }

  private async closeCard(promptID: string, allowed: boolean): Promise<void> {
    const card = this.cards.get(promptID)?.card;
    this.cards.delete(promptID);
    await card?.close(allowed, (message) => this.warn(message));
  }

  /** `tool.execute.after` would not do, because it is not called for a tool that fails. */
  private async reportEnding(part: ToolPart): Promise<void> {
    if (part.state.status !== "completed" && part.state.status !== "error") return;
    const session = await this.sessions.get(part.sessionID);
    const call = session?.calls.get(part.callID);
    if (!session || !call || call.hasEnded) return;
    call.hasEnded = true;
    const fields = { ...call.payload, ...ending(part, call.payload) };
    session.reports = session.reports.then(() => this.tell(session, "PostToolUse", fields));
  }

  private async endTurn(session: Session): Promise<void> {
    this.stopWaiting(session);
    if (session.names.agent_id) return;
    const fields = { last_assistant_message: session.lastMessage };
    session.reports = session.reports.then(() => this.tell(session, "Stop", fields));
    await session.reports;
  }

  private stopWaiting(session: Session): void {
    session.turn.abort();
    session.turn = new AbortController();
    session.calls.clear();
    for (const [promptID, open] of this.cards) {
      if (open.session !== session) continue;
      this.cards.delete(promptID);
      open.card.withdraw();
    }
  }

  private tell(session: Session, event: string, fields: Payload): Promise<Reply> {
    return report(event, { ...session.names, ...fields }, (message) => this.warn(message));
  }

  private warn(message: string): void {
    if (IS_HEADLESS) console.error(message);
    else void this.client.tui.showToast({ body: { message, variant: "error" } });
  }
}

function ending({ state }: ToolPart, call: Payload): Ending {
  if (state.status === "error") {
    const isRefused = REFUSALS.some((start) => state.error?.startsWith(start));
    return { outcome: isRefused ? "refused" : "failed" };
  }
  if (call.tool_origin !== "builtin") return { outcome: "ok" };
  if (state.metadata?.background === true) return { outcome: "background" };
  if (call.tool_name !== "bash") return { outcome: "ok" };
  // A command that was stopped or ran out of time has no exit code.
  const code = state.metadata?.exit;
  if (typeof code !== "number") return { outcome: "failed" };
  return { outcome: code === 0 ? "ok" : "failed", exit_code: code };
}

/**
 * Whether OpenCode asks only if this call may run. Any other question, such as a custom tool's own,
 * is about something that the card does not show, and is left to the prompt.
 */
function isAboutCall(permission: string, call: Payload): boolean {
  if (call.tool_origin !== "builtin") return permission === call.tool_name;
  const ownPermission = EDITING_TOOLS.includes(String(call.tool_name)) ? "edit" : call.tool_name;
  return permission === ownPermission || permission === "external_directory";
}

export default async function mudpuppy({ client, directory }: PluginInput): Promise<Hooks> {
  const gate = new Gate(client, directory);
  return {
    config: async (config) => gate.registerServer(config),
    "chat.message": ({ sessionID }, { parts }) => gate.reportPrompt(sessionID, parts),
    "experimental.chat.system.transform": async ({ sessionID }, { system }): Promise<void> => {
      const soul = sessionID && (await gate.session(sessionID)).soul;
      if (soul && !system.includes(soul)) system.push(soul);
    },
    "experimental.text.complete": async ({ sessionID }, { text }): Promise<void> => {
      (await gate.session(sessionID)).lastMessage = text;
    },
    "tool.execute.before": async (use, output): Promise<void> => {
      if (isFirstToSee(output)) await gate.checkCall(use, output.args);
    },
    event: ({ event }) => gate.handle(event),
    dispose: () => gate.endSessions(),
  };
}
