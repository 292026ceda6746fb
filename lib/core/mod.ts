// What every entry point shares, so that a script can catch errors and name types with one import.

export type { Duration } from "./duration.ts";
export {
  ApiError,
  CancelledError,
  ConnectionError,
  FailedError,
  InputError,
  KeelsonError,
  type Problem,
  type Refusal,
  TimeoutError,
  UnfinishedError,
} from "./errors.ts";
export type { Fields, KubeObject, Manifest, ObjectMeta, Untyped } from "./object.ts";
export type { CallOptions, ReadLimits, WriteOptions } from "./options.ts";
export type { ObjectRef } from "./ref.ts";
export {
  type Action,
  type ApplyReport,
  type Diff,
  type KeelsonEvent,
  type Report,
  ReportError,
  type Result,
} from "./result.ts";
export type { LabelSelector } from "./selector.ts";
