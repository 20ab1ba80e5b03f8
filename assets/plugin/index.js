// goaltui's bridge. It forwards between OpenCode and the guard, and decides nothing. `goaltui install` wrote it.
import { readFileSync } from "node:fs"
import { dirname } from "node:path"
import { fileURLToPath } from "node:url"
import { Bridge } from "./bridge.js"
import { register } from "./hooks.js"

const folder = dirname(fileURLToPath(import.meta.url))
// OpenCode sets a plugin up once for each directory, and again at each reload. All share one guard.
const shared = (globalThis[Symbol.for("goaltui")] ??= {})

export default {
  id: "goaltui",
  async setup(ctx) {
    const manifest = readFileSync(`${folder}/manifest.json`, "utf8")
    if (shared.manifest !== manifest) {
      shared.bridge?.stop()
      Object.assign(shared, { manifest, bridge: new Bridge(folder, JSON.parse(manifest), ctx) })
    }
    await shared.bridge.add(ctx)
    await register(ctx, () => shared.bridge)
    return () => {
      if (shared.bridge.remove(ctx)) return
      shared.bridge.stop() // It was uninstalled.
      shared.manifest = undefined
    }
  },
}
