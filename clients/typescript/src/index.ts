export { type Agent, agentHandler, type Case, type Reply } from "./agent.js";
export { type Options, Pawl, type PawlEvent, type Run, type ToolCall } from "./client.js";
export { PawlError } from "./http.js";
export { type Content, MissingVariablesError, Playbook } from "./playbook.js";
