export { copyFrom, copyTo } from "./copy.ts";
export { exec, type ExecOptions } from "./exec.ts";
export { CommandFailedError, type ExecResult } from "./exec_result.ts";
export { followLogs, type LogLine, type LogOptions, readLogs } from "./logs.ts";
export type { ContainerOptions } from "./pick_pod.ts";
export type { PodTarget } from "./pick_pod.ts";
export { type PortForward, portForward, type PortForwardOptions } from "./port_forward.ts";
export type { CopyResult } from "./transfer.ts";
