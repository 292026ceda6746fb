// Writes once with the options given as JSON, under whatever permissions it was started with.
import { applyNodePool, connectGke } from "../../mod.ts";

const [options, timeout] = Deno.args;
const gke = connectGke(JSON.parse(options));
console.log((await applyNodePool(gke, { name: "web" }, { timeout })).action);
