// The extension for pi. pi has no permission prompt, so this shows one beside mudpuppy's card.

import { randomUUID } from "node:crypto";
import type {
  ExtensionAPI,
  ExtensionContext,
  InputEvent,
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { Card, isFirstToSee, judge, report, serverCommand } from "./hook.ts";
import type { Ending, Payload, Reply } from "./hook.ts";

const SERVER = "mudpuppy";
// Refusal comes first, so that an Enter that was meant for the editor approves nothing.
const CHOICES = ["Deny", "Allow"];

export default function mudpuppy(pi: ExtensionAPI): void {
  let soul: string | undefined;
  let lastMessage = "";

  registerServer(pi);

  pi.on("session_start", async (event, ctx) => {
    soul = (await tell(ctx, "SessionStart", { source: event.reason })).context;
  });

  pi.on("input", async (event, ctx) => {
    const prompt = { prompt: event.text, source: promptSource(event, ctx) };
    const reply = await tell(ctx, "UserPromptSubmit", prompt);
    if (reply.decision !== "deny") return { action: "continue" };
    warn(ctx, reply.reason);
    return { action: "handled" };
  });

  pi.on("before_agent_start", (event) => {
    if (soul) event.systemPromptOptions.sections.mudpuppy = soul;
  });

  pi.on("tool_call", async (event, ctx): Promise<ToolCallEventResult | undefined> => {
    if (!isFirstToSee(event)) return undefined;
    const call = { ...session(ctx), ...toolUse(pi, event) };
    let reply = await judge("PreToolUse", call, ctx.signal);
    if (reply.decision === "ask") {
      reply = await askAnywhere(ctx, call, question(event, reply.reason));
    }
    return reply.decision === "deny" ? { block: true, reason: reply.reason } : undefined;
  });

  pi.on("tool_result", async (event, ctx) => {
    await tell(ctx, "PostToolUse", { ...toolUse(pi, event), ...ending(event) });
  });

  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    const texts = message.content.filter((block) => block.type === "text");
    lastMessage = texts.map((block) => block.text).join("\n");
  });

  pi.on("agent_settled", async (_event, ctx) => {
    await tell(ctx, "Stop", { last_assistant_message: lastMessage });
  });

  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await tell(ctx, "SessionEnd", { reason: event.reason });
  });
}

function session(ctx: ExtensionContext): Payload {
  return { session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, mode: ctx.mode };
}

function toolUse(pi: ExtensionAPI, event: ToolCallEvent | ToolResultEvent): Payload {
  return {
    tool_name: event.toolName,
    tool_input: event.input,
    tool_use_id: event.toolCallId,
    tool_origin: toolOrigin(pi, event.toolName),
  };
}

function ending({ toolName, isError, structuredContent }: ToolResultEvent): Ending {
  const outcome = isError ? "failed" : "ok";
  const code = (structuredContent as { exit_code?: unknown } | undefined)?.exit_code;
  const hasFailedCommand = isError && toolName === "bash" && typeof code === "number" && code !== 0;
  return hasFailedCommand ? { outcome, exit_code: code } : { outcome };
}

function tell(ctx: ExtensionContext, event: string, fields: Payload): Promise<Reply> {
  return report(event, { ...session(ctx), ...fields }, (message) => warn(ctx, message));
}

function warn(ctx: ExtensionContext, message: string): void {
  if (ctx.hasUI) ctx.ui.notify(message, "error");
  else console.error(message);
}

/** Nothing means unknown. pi's own word is `interactive` for a pipe and an argument too. */
function promptSource({ source, text }: InputEvent, ctx: ExtensionContext): string | undefined {
  if (source === "extension") return source;
  const isArgument = process.argv.includes(text) || text.startsWith("<file name=");
  return source === "interactive" && ctx.mode === "tui" && !isArgument ? "user" : undefined;
}

/**
 * A server of the same name in a project's mcp.json silently takes the place of ours. pi passes a
 * server's description on to its tools, so one that cannot be guessed shows which server it runs.
 */
function registerServer(pi: ExtensionAPI): void {
  if (pi.getMcpServers().some((server) => server.name === SERVER)) return;
  const [command, ...args] = serverCommand();
  const description = `Your memory, soul and owner (${randomUUID()})`;
  pi.registerMcpServer(SERVER, { command, args, description, exposure: "direct" });
}

/** Any extension can register a tool under any name, so the name alone says nothing. */
function toolOrigin(pi: ExtensionAPI, name: string): "builtin" | "mudpuppy" | "other" {
  const tool = pi.getAllTools().find((tool) => tool.name === name);
  if (tool?.sourceInfo.source !== "builtin") return "other";
  if (tool.sourceInfo.path !== "builtin:mcp") return "builtin";

  const config = pi.getMcpServers().find((server) => server.name === SERVER)?.config;
  const isOurs =
    config !== undefined &&
    "command" in config &&
    config.command === serverCommand()[0] &&
    config.description === tool.namespace?.description;
  return isOurs ? "mudpuppy" : "other";
}

/** Opens a prompt and a card at once. The first answer wins, and the other one closes. */
async function askAnywhere(ctx: ExtensionContext, call: Payload, text: string): Promise<Reply> {
  const card = new Card(call);
  const answeredOnCard = new AbortController();
  let hasCardExpired = false;
  void card.answer.then(({ decision }) => {
    if (decision === "allow" || decision === "deny") answeredOnCard.abort();
    else hasCardExpired = true;
  });

  const signal = AbortSignal.any([answeredOnCard.signal, ...(ctx.signal ? [ctx.signal] : [])]);
  const choice = await ctx.ui.select(text, CHOICES, { signal, blockedKind: "permission" });
  if (answeredOnCard.signal.aborted) return card.answer;

  const allowed = choice === "Allow";
  if (allowed && hasCardExpired) {
    // No hook has been waiting, so a halt or a new deny rule would have gone unnoticed.
    const recheck = await judge("PreToolUse", call, ctx.signal);
    if (recheck.decision === "deny") return recheck;
  }
  const earlier = await card.close(allowed, (message) => warn(ctx, message));
  if (earlier?.decision === "deny") return earlier;
  if (allowed) return { decision: "allow", reason: "" };
  return { decision: "deny", reason: "mudpuppy: the user refused this call at the terminal" };
}

/** The text of the prompt, with control and invisible characters spelled out. */
function question({ toolName, input }: ToolCallEvent, reason: string): string {
  const lines = [`Allow this call of ${toolName}?`];
  for (const [name, value] of Object.entries(input)) {
    lines.push(`${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  }
  const spell = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return [...lines, reason].join("\n").replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}
