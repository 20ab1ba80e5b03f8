// The call by which OpenCode's interface, a process of its own, asks the bridge for the footer's line.
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) })

export const FOOTER = {
  id: "goaltui.footer",
  methods: {
    line: {
      input: object({ sessionID: { type: "string" } }),
      output: object({ text: { type: "string" }, urgent: { type: "boolean" } }),
    },
  },
  events: {},
}
