export { cap, check, retrieve, rewrite } from "./jobs.js";
export { protect } from "./protect.js";
export type * from "./types.js";
