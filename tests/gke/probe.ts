// Writes once with the options given as JSON, under whatever permissions it was started with.
import { applyNodePool, connectGke } from "../../mod.ts";

console.log((await applyNodePool(connectGke(JSON.parse(Deno.args[0])), { name: "web" })).action);
