export { lacksStatusForGood } from "./related_rules.ts";
