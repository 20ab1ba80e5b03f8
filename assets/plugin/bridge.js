// What all directories of one OpenCode process share: the guard, the event stream and the list of guarded sessions.
import { existsSync } from "node:fs"
import { Guard } from "./guard.js"
import { describeShell } from "./shells.js"

const RESUBSCRIBE_MS = 1000
const ALIVE_MS = 500
const REMEMBERED = 10_000
const MOVE_ATTEMPTS = 3

export class Bridge {
  #contexts = new Map() // By directory.
  #last // An unloaded directory's context still reaches sessions.
  #guarded // Root session → whether its goal is active. Stored, as hooks can run before a guard is up.
  #places = new Map()
  #owners = new Map() // Some events name a shell or a form, but not its session.
  #heard = new Map() // When the guard was last told that a session is alive.
  #moves = new Map() // By session, when the guard's latest move of it began and ended.
  #subscription

  constructor(folder, manifest, ctx) {
    Object.assign(this, { folder, manifest })
    this.#last = ctx
    const hello = () => ({
      folder,
      pid: process.pid,
      started: performance.timeOrigin,
      version: ctx.app.version,
      active: Object.values(this.#guarded ?? {}).includes(true),
      locations: [...this.#contexts.values()].map(describe),
    })
    this.guard = new Guard(manifest.guard, hello, {
      call: ({ directory, path, input }) => {
        const [domain, name] = path.split(".")
        return this.#context(directory)[domain][name](input)
      },
      rpc: ({ directory, definition, name, input }) => this.#context(directory).rpc(definition)[name](input),
      guard: ({ sessions }) => this.#last.storage.set("guarded", (this.#guarded = sessions)),
      shell: ({ directory, session }) => describeShell(this.#context(directory), session),
      move: (move) => this.#move(move),
      resubscribe: () => this.#subscribe(),
    })
  }

  async add(ctx) {
    this.#contexts.set(ctx.location.directory, (this.#last = ctx))
    this.guard.tell("loaded", describe(ctx))
    if (!this.#subscription) this.#subscribe()
    const stored = this.#guarded ?? (await ctx.storage.get("guarded").catch(() => ({})))
    this.#guarded ??= stored ?? {}
  }

  /** Tells whether the bridge is still wanted. */
  remove(ctx) {
    const { directory } = ctx.location
    if (this.#contexts.get(directory) === ctx) {
      this.#contexts.delete(directory)
      this.guard.tell("unloaded", { directory })
    }
    if (this.#subscription?.ctx === ctx) this.#subscribe()
    return existsSync(`${this.folder}/index.js`)
  }

  stop() {
    this.#subscription?.abort.abort()
    this.guard.stop()
  }

  guards({ root }) {
    return root in this.#guarded
  }

  isActive({ root }) {
    return this.#guarded[root] === true
  }

  session(sessionID) {
    return this.#last.session.get({ sessionID })
  }

  isMoving(session, time = Date.now()) {
    const move = this.#moves.get(session)
    return move?.began <= time && time <= move.ended
  }

  /**
   * The host moves an idle session in a turn of its own, and first has the model read any notices that wait.
   * The hooks end that turn before the model is called, so it may take another, and the guard hears of neither.
   */
  async #move({ session: sessionID, directory, idle }) {
    const { session } = this.#last
    const arrived = async () => (await this.session(sessionID)).location.directory === directory
    if (await arrived()) return
    if (!idle) return session.move({ sessionID, directory })
    const move = { began: Date.now(), ended: Infinity }
    remember(this.#moves, sessionID, move)
    try {
      for (let attempt = 0; attempt < MOVE_ATTEMPTS; attempt++) {
        await session.move({ sessionID, directory })
        await session.wait({ sessionID })
        if (await arrived()) return
      }
      throw new Error(`OpenCode did not move the session to ${directory}`)
    } finally {
      move.ended = Date.now()
    }
  }

  /** Where a session stands in its tree. */
  async place(session) {
    if (!this.#places.has(session)) {
      const { parentID, location, metadata } = await this.session(session)
      const root = parentID ? (await this.place(parentID)).root : session
      const role = !parentID ? "main" : metadata?.goaltui === "reviewer" ? "reviewer" : "subagent"
      remember(this.#places, session, { session, root, role, directory: location.directory })
    }
    return this.#places.get(session)
  }

  /** Another directory can stand in, but a goal's worktree has variables of its own, and may be gone. */
  #context(directory) {
    const standIn = [...this.#contexts].find(([loaded]) => !loaded.includes(this.manifest.worktrees))
    return this.#contexts.get(directory) ?? standIn?.[1] ?? this.#last
  }

  /** Every directory's stream carries all events, so one is enough. */
  async #subscribe() {
    this.#subscription?.abort.abort()
    const ctx = this.#contexts.values().next().value
    const mine = (this.#subscription = ctx && { ctx, abort: new AbortController() })
    if (!mine) return
    let cause = "ended"
    try {
      for await (const event of ctx.event.subscribe({ signal: mine.abort.signal })) {
        await this.#forward(event).catch(() => {})
      }
    } catch (error) {
      cause = `failed (${error?.message})`
    }
    await new Promise((resolve) => setTimeout(resolve, RESUBSCRIBE_MS).unref())
    if (mine.abort.signal.aborted) return
    this.guard.tell("resubscribed", { cause })
    this.#subscribe()
  }

  async #forward({ type, created, data }) {
    if (type === "config.updated") return this.guard.tell("reconfigured", {})
    const always = this.manifest.events.always.includes(type)
    const subject = data?.info ?? data?.form
    const session = data?.sessionID ?? subject?.sessionID ?? subject?.metadata?.sessionID ?? this.#owners.get(data?.id)
    if (!session) return
    if (type.startsWith("session.execution.") && this.isMoving(session, created)) return
    if (type === "session.moved") this.#places.delete(session)
    if (subject) remember(this.#owners, subject.id, session)
    // A deleted session can't be looked up any more.
    const place = await this.place(session).catch(() => ({ session, root: session, role: "main", directory: "" }))
    if (!always && !this.guards(place)) return
    if (always || this.manifest.events.guarded.includes(type)) {
      this.guard.tell("event", { ...place, type, created, data })
    } else if (Math.abs(created - (this.#heard.get(session) ?? 0)) > ALIVE_MS) {
      remember(this.#heard, session, created)
      this.guard.tell("alive", place)
    }
  }
}

function describe(ctx) {
  return { directory: ctx.location.directory, options: ctx.options ?? {} }
}

function remember(map, key, value) {
  map.set(key, value)
  if (map.size > REMEMBERED) map.delete(map.keys().next().value)
}
