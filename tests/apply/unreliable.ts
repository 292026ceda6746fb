import { type Intercept, NON_ANSWERS } from "../support/proxy.ts";

/** Fails a fifth of all requests, and half of all listings of the API groups. */
export function unreliable(random: () => number, seen = new Set<string>()): Intercept {
  const pick = (list) => list[Math.floor(random() * list.length)];
  const FAULTS = {
    status: () => ({ status: pick([429, 500, 503]) }),
    reset: () => "reset",
    "lost reply": () => "drop-reply",
    "not an object": () => ({ ...pick(NON_ANSWERS), carriedOut: random() < 0.5 }),
    "refused resend": ({ method, path }) => {
      if (method !== "GET") toRefuse.add(`${method} ${path}`);
      return "drop-reply";
    },
  };
  const toRefuse = new Set();
  return (request) => {
    const { method, path, body } = request;
    if (path === "/apis" && random() < 0.5) {
      seen.add("incomplete discovery");
      return { edit: (body) => ({ ...body, items: body.items.filter(() => random() < 0.5) }) };
    }
    // Creations share their path.
    const named = { ...request, path: method === "POST" ? `${path}/${body.metadata?.name}` : path };
    if (toRefuse.delete(`${method} ${named.path}`)) {
      return { status: 403, body: { kind: "Status", message: "exceeded quota" } };
    }
    if (random() >= 0.2) return "pass";
    const fault = pick(Object.keys(FAULTS));
    seen.add(fault);
    return FAULTS[fault](named);
  };
}
