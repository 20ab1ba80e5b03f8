// Keeps one guard process alive, and speaks JSON-RPC with it.
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

const TICK_MS = 1000
// Counted in ticks, which stop while the machine sleeps.
const PATIENCE_TICKS = 10
const HUNG_TICKS = 30
const LONGEST_RESTART_MS = 30_000
const MOST_PENDING = 5000
const MOST_GUARDS = 5 // A request that outlives this many may be what ends them.

class GuardDown extends Error {
  guardDown = true
}

// Half a surrogate pair is valid in JavaScript, and not in UTF-8.
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value)

export class Guard {
  #pending = new Map() // Unanswered requests. A new guard is sent them again, so a crash loses nothing.
  #next = 1
  #child
  #ready = false
  #silentTicks = 0
  #failures = 0
  #problem = "it hasn't started yet"
  #restart
  #timer = setInterval(() => this.#tick(), TICK_MS).unref()

  constructor(command, hello, methods) {
    Object.assign(this, { command, hello, methods })
    this.#start()
  }

  get ready() {
    return this.#ready
  }

  /** Resolves with the guard's answer. Rejects with GuardDown if there has been no guard for a while. */
  request(method, params) {
    if (!this.#child) this.#start()
    return new Promise((resolve, reject) => this.#post({ method, params }, { resolve, reject }))
  }

  /** For what the guard must hear, however late. */
  tell(method, params) {
    this.#post({ method, params }, {})
  }

  stop() {
    clearInterval(this.#timer)
    clearTimeout(this.#restart)
    const child = this.#child
    this.#child = undefined
    child?.kill()
    this.#problem = "the plugin was reloaded"
    this.#giveUp()
  }

  #post(message, waiter) {
    const id = this.#next++
    this.#pending.set(id, { message: { id, ...message }, waited: 0, guards: 0, ...waiter })
    if (this.#pending.size > MOST_PENDING) this.#settle(this.#pending.keys().next().value, this.#down())
    if (this.#ready) this.#send({ id, ...message })
  }

  #send(message) {
    this.#child?.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message }, wellFormed)}\n`)
  }

  #start() {
    clearTimeout(this.#restart)
    const [program, ...words] = this.command
    // On Windows, a child that is not detached is ended with its parent, and could not tell the user of that.
    const child = spawn(program, words, { stdio: "pipe", windowsHide: true, detached: process.platform === "win32" })
    let complaint = ""
    this.#child = child
    this.#silentTicks = 0
    child.unref()
    child.stdin.on("error", () => {})
    child.stderr.on("data", (data) => (complaint = (complaint + data).slice(-1000)))
    child.on("error", (error) => this.#lost(child, error.message, true))
    child.on("close", (code, signal) => this.#lost(child, complaint.trim() || `it ended (${signal ?? code})`, !signal))
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(child, line).catch(() => {}))
    this.#send({ id: 0, method: "hello", params: { ...this.hello(), failures: this.#failures } })
  }

  #lost(child, problem, byItself) {
    if (child !== this.#child) return
    const cannotStart = byItself && !this.#ready
    this.#child = undefined
    this.#ready = false
    this.#problem = problem
    if (cannotStart) this.#giveUp()
    const delay = byItself ? Math.min(100 * 2 ** this.#failures++, LONGEST_RESTART_MS) : 100
    this.#restart = setTimeout(() => this.#start(), delay).unref()
  }

  async #receive(child, line) {
    if (child !== this.#child) return
    const { id, method, params, result, error } = JSON.parse(line)
    this.#silentTicks = 0
    if (method === "beat") this.#failures = 0
    else if (method) await this.#serve(child, id, method, params)
    else if (id !== 0) this.#settle(id, error && new Error(error.message), result)
    else {
      this.#ready = true
      for (const [id, waiter] of this.#pending) {
        if (++waiter.guards > MOST_GUARDS) this.#settle(id, this.#down())
        else this.#send(waiter.message)
      }
    }
  }

  async #serve(child, id, method, params) {
    let answer
    try {
      answer = { result: (await this.methods[method](params)) ?? null }
    } catch (error) {
      answer = { error: { code: -32000, message: error?.message || String(error), data: error?._tag } }
    }
    if (id !== undefined && child === this.#child) this.#send({ id, ...answer })
  }

  #settle(id, error, result) {
    const waiter = this.#pending.get(id)
    this.#pending.delete(id)
    error ? waiter?.reject?.(error) : waiter?.resolve?.(result)
  }

  #tick() {
    if (++this.#silentTicks > HUNG_TICKS) this.#child?.kill("SIGKILL")
    for (const [id, waiter] of this.#pending) {
      waiter.waited = this.#ready ? 0 : waiter.waited + 1
      if (waiter.reject && waiter.waited > PATIENCE_TICKS) this.#settle(id, this.#down())
    }
  }

  #giveUp() {
    for (const [id, waiter] of this.#pending) if (waiter.reject) this.#settle(id, this.#down())
  }

  #down() {
    return new GuardDown(`goaltui's guard is not running: ${this.#problem}. \`goaltui doctor\` tells how to mend it.`)
  }
}
