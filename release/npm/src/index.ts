// The build joins these into one file, and package.json has no "exports": each file, and that map, slows every launch.
export { GpureadyError } from "./error.js";
export { load, type Loaded } from "./load.js";
export { pick, pickSync, type PickOptions } from "./pick.js";
export { program } from "./program.js";
export { ask, type RunOptions } from "./run.js";
export type * as report from "./report.js";
