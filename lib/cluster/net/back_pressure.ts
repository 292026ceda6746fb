import type { Socket } from "node:net";
import { deno } from "../../core/environment.ts";

interface Handle {
  readStart(): number;
  readStop(): number;
  _parent?: Partial<Handle>;
}

/** A kept-alive connection serves many replies. */
const mended = new WeakSet<Handle>();

/**
 * Makes a paused TLS socket hold the sender back. Deno's goes on reading the connection under it,
 * into memory without bound, and no public call reaches that connection.
 */
export function ensureBackPressure(socket: Socket): void {
  const handle = (socket as { _handle?: Handle } | null)?._handle;
  const below = handle?._parent;
  if (!deno || !below || mended.has(handle)) return;
  mended.add(handle);
  for (const name of ["readStart", "readStop"] as const) {
    const own = handle[name].bind(handle);
    handle[name] = (): number => {
      below[name]?.();
      return own();
    };
  }
}
