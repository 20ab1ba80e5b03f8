// Forwards one directory's tools, commands and hooks to the guard. A throw in a hook fails the user's turn,
// so each hook throws only what the guard told it to, or when a goal's work would go unguarded.
import { interceptShell, useLauncher } from "./shells.js"
import { FOOTER } from "./footer.js"

export async function register(ctx, current) {
  const { directory } = ctx.location
  const { tools, commands, permissions, worktrees } = current().manifest
  const ask = async (method, sessionID, params) =>
    current().guard.request(method, { ...(await current().place(sessionID)), directory, ...params })

  /** Runs `handle` in guarded sessions only. If it fails, the session goes on, unless `onFailure` objects. */
  const guarded = (handle, onFailure) => async (e) => {
    const place = await current().place(e.sessionID).catch(() => undefined)
    if (!place || !current().guards(place)) return
    // Without a guard, nothing could release the session of a goal that has stopped.
    const stopsWork = (error) => current().isActive(place) || !error.guardDown
    const refusal = await handle(e).catch((error) => stopsWork(error) && onFailure?.(e, error))
    if (refusal) throw new Error(refusal)
  }

  const withOwnTools = (handle) => async (e) => {
    if (current().isMoving(e.sessionID)) {
      await ctx.session.interrupt({ sessionID: e.sessionID }).catch(() => {})
      throw new Error("goaltui is moving this session.")
    }
    const { role } = await current().place(e.sessionID).catch(() => ({ role: "main" }))
    for (const { name, roles } of tools) if (!roles.includes(role)) delete e.tools[name]
    await handle(e)
  }

  const step = guarded(async (e) => {
    const { tokens, cost, title } = await current().session(e.sessionID)
    const step = { agent: e.agent, model: e.model, tokens, cost, title, heard: unanswered(e.messages) }
    const { refusal, pinned, since } = await ask("step", e.sessionID, step)
    forget(e, since)
    pin(e, pinned)
    // An interrupt looks calmer than an error. The throw is there in case it comes too late.
    if (refusal) await ctx.session.interrupt({ sessionID: e.sessionID }).catch(() => {})
    return refusal
  }, stopTurn)

  const before = guarded(
    async (e) => {
      const { refusal, input, launcher } = await ask("before", e.sessionID, callOf(e))
      if (e.tool === "shell" && !refusal) useLauncher(e.sessionID, launcher)
      if (input) e.input = { ...e.input, ...input }
      return refusal
    },
    (_, error) => `Not run, since this session has a goal. ${error.message} End your turn.`,
  )

  const beforeAnyCall = async (e) => {
    const place = await current().place(e.sessionID).catch(() => undefined)
    if (place && !current().guards(place)) useLauncher(e.sessionID, "")
    await before(e)
  }

  const after = guarded(async (e) => {
    const { status, error, result } = e
    const content = typeof result?.content === "string" ? [{ type: "text", text: result.content }] : result?.content
    const facts = typeof result?.output === "object" ? { ...result.output, output: undefined, content: undefined } : {}
    const outcome = { status, text: textOf(content), facts, error: { message: error?.message } }
    const ended = { ...(await current().place(e.sessionID)), directory, ...callOf(e), ...outcome }
    // The guard records the call while the host goes on, and has it before any later hook.
    const note = await current().guard.request("note", ended).finally(() => current().guard.tell("after", ended))
    if (note && content) e.result = { ...result, content: [...content, { type: "text", text: `\n${note}` }] }
  })

  const evaluate = guarded(
    async (e) => void Object.assign(e, await ask("permission", e.sessionID, { action: e.action, resources: e.resources })),
    (e, error) => void Object.assign(e, { effect: "deny", message: error.message }),
  )

  const compaction = guarded(async (e) => {
    const { summary, pinned, since } = await ask("compaction", e.sessionID, { messages: e.messages })
    forget(e, since)
    pin(e, pinned)
    if (summary) e.result = { summary }
  })

  const line = async ({ sessionID }) => {
    if (current().guard.ready) return ask("footer", sessionID)
    const unguarded = current().isActive(await current().place(sessionID))
    return { text: unguarded ? "goal: its guard is not running" : "", urgent: true }
  }

  /** A session keeps its terminal's variables, which name the original project's environment. */
  const useWorktree = async ({ env }) => {
    if (!directory.includes(worktrees)) return
    const variables = await current().guard.request("worktree_variables", { directory, variables: env })
    for (const name of Object.keys(env)) delete env[name]
    Object.assign(env, variables)
  }

  await Promise.all([
    ctx.shell.hook("create.before", useWorktree),
    ctx.rpc.register(FOOTER, { line }),
    ctx.tool.transform((list) => {
      for (const { name, description, input, permission } of tools) {
        const execute = async (input, { sessionID }) => ({ content: await ask("tool", sessionID, { name, input }) })
        list.add({ name, description, input, options: { codemode: false, permission }, execute })
      }
    }),
    ctx.command.transform((list) => {
      for (const { name, description } of commands) {
        const execute = ({ sessionID, prompt }) => ask("command", sessionID, { name, text: prompt.text })
        list.add({ name, description, execute })
      }
    }),
    ctx.session.hook("prompt", async ({ sessionID, prompt, metadata }) => {
      const place = await current().place(sessionID).catch(() => undefined)
      if (place) current().guard.tell("prompt", { ...place, text: prompt.text ?? "", metadata })
    }),
    ctx.session.hook("context", withOwnTools(step)),
    ctx.session.hook("compaction", withOwnTools(compaction)),
    ctx.tool.hook("execute.before", beforeAnyCall),
    ctx.tool.hook("execute.after", after),
    ctx.shell.hook("create.before", interceptShell),
    ctx.permission.hook("evaluate", async (e) => (permissions.includes(e.action) ? evaluate(e) : undefined)),
  ])
}

const stopTurn = (_, error) => `goaltui has ended this turn, since it can't guard the goal. ${error.message}`
const callOf = ({ id, messageID, tool, input }) => ({ id, messageID, tool, input })
const textOf = (content) => (content ?? []).map((part) => part.text ?? "").join("\n")

function unanswered(messages) {
  const answered = messages.findLastIndex(({ role }) => role === "assistant")
  return textOf(messages.slice(answered + 1).flatMap(({ role, content }) => (role === "user" ? content : [])))
}

/** Leaves out all before the latest fresh start. The session's stored history stays whole. */
function forget(e, markers) {
  if (!markers?.length) return
  const opens = ({ role, content }) => role === "user" && markers.some((marker) => textOf(content).includes(marker))
  e.messages.splice(0, Math.max(0, e.messages.findLastIndex(opens)))
}

/** Always just after the summary, so that the provider's cache holds. */
function pin(e, text) {
  if (text) e.messages.splice(1, 0, { role: "user", content: [{ type: "text", text }] })
}
