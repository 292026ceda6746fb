export type { KubeSchedulerConfiguration, SchedulerProfileOptions } from "./configuration.ts";
export {
  convertSchedulerPolicy,
  type ConvertSchedulerPolicyOptions,
  type SchedulerConversion,
} from "./convert.ts";
export {
  type OpenShiftRelease,
  schedulerPolicy,
  type SchedulerPolicyOptions,
  schedulerPredicates,
  type SchedulerPredicatesOptions,
  schedulerPriorities,
  type SchedulerPrioritiesOptions,
} from "./defaults.ts";
export {
  schedulerPolicyFromFacts,
  schedulerPredicatesFromFacts,
  schedulerPrioritiesFromFacts,
} from "./facts.ts";
export type { SchedulerPolicy, SchedulerPredicate, SchedulerPriority } from "./policy.ts";
export { schedulerProfile, type SchedulerProfileName } from "./profile.ts";
