// Shows the goal's state in OpenCode's footer. The guard words the line, and this only asks for it.
import { createEffect, createSignal, onCleanup } from "solid-js"
import { FOOTER } from "./footer.js"

const ASK_EVERY_MS = 2000

export default {
  id: "goaltui.tui",
  setup(ctx) {
    function GoalLine(props) {
      const [line, setLine] = createSignal({ text: "" })
      createEffect(() => {
        const { sessionID } = props
        let current = true
        let timer
        const ask = async () => {
          const location = ctx.data.session.get(sessionID)?.location
          const asked = location && ctx.client.rpc(FOOTER).line({ sessionID }, { location })
          const answer = await asked?.catch(() => undefined)
          if (!current) return
          setLine(answer ?? { text: "" })
          timer = setTimeout(ask, ASK_EVERY_MS)
        }
        setLine({ text: "" })
        if (sessionID) ask()
        onCleanup(() => {
          current = false
          clearTimeout(timer)
        })
      })
      const colour = () => (line().urgent ? ctx.theme.text.feedback.warning.base : ctx.theme.text.muted)
      return (
        <text fg={colour()} wrapMode="none" flexShrink={0} visible={line().text !== ""}>
          {line().text}
        </text>
      )
    }
    return ctx.ui.slot({ append: "prompt.footer.status", render: (input) => <GoalLine sessionID={input.sessionID} /> })
  },
}
