export { Budget } from "./budget.js";
export { cap, check, compact, repair, retrieve, rewrite } from "./jobs.js";
export { protect } from "./protect.js";
export type * from "./types.js";
