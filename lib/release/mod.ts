export {
  releaseHistory,
  type ReleaseHistoryOptions,
  type Revision,
  rollbackRelease,
  type RollbackReleaseOptions,
} from "./history.ts";
export type { ReleaseOptions } from "./options.ts";
export { release } from "./release.ts";
export { removeSet, type RemoveSetOptions } from "./remove_set.ts";
export type { ChartValues } from "./helm_input.ts";
export { loadChart, type LoadChartOptions } from "./load_chart.ts";
