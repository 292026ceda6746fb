export * from "../core/transient.ts";
export { isBlockedByBudget } from "./retry_rules.ts";
