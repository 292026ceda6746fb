export { without } from "../core/json.ts";
