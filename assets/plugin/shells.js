// Puts a launcher in place of a guarded session's shell, and finds out which shell that is.
// OpenCode's hook comes before it says whose shell it is, so both wait until it reads the program's name.
import { randomUUID } from "node:crypto"

// This outlives a reload of the plugin, as calls that are under way do.
const { launchers, questions } = (globalThis[Symbol.for("goaltui.shells")] ??= {
  launchers: new Map(), // By session.
  questions: new Map(), // By the command that stands for each.
})

export function useLauncher(session, launcher) {
  launcher ? launchers.set(session, launcher) : launchers.delete(session)
}

export function interceptShell(shell) {
  let program = shell.shell
  const get = () => {
    const { OPENCODE_SESSION_ID: session, ...environment } = shell.env
    const answer = session && questions.get(shell.command)
    if (!answer) return launchers.get(session) ?? program
    answer({ program, environment })
    throw new Error("goaltui only wanted to know the shell.")
  }
  Object.defineProperty(shell, "shell", { get, set: (value) => (program = value), enumerable: true })
}

/** Starts a call of the shell tool, and breaks it off before any permission is asked or process started. */
export async function describeShell(ctx, session) {
  const tool = (await ctx.tool.list()).find(({ name }) => name === "shell")
  const command = `# ${randomUUID()}`
  let described
  questions.set(command, (answer) => (described = answer))
  try {
    const signal = new AbortController().signal
    await tool?.execute({ command }, { sessionID: session || "none", signal, progress: async () => {} })
  } catch (error) {
    if (!described) throw error
  } finally {
    questions.delete(command)
  }
  return described
}
