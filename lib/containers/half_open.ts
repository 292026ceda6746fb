import type { Socket } from "node:net";
import { deno } from "../core/environment.ts";
import type { Untyped } from "../core/object.ts";

/**
 * A second way to write to a socket, where one is needed. Once the peer has half-closed, Deno fails
 * any TCP write that has to wait. It does not do that to a pipe, which no public call can open here.
 */
export function asPipe(socket: Socket): Socket | undefined {
  const descriptor = deno && (socket as Untyped)._handle?.fdForIpc?.();
  if (!(descriptor >= 0)) return undefined;
  const handle = new ((globalThis.process as Untyped).binding("pipe_wrap").Pipe)(0);
  handle.open(descriptor);
  return new (socket as Untyped).constructor({ handle, readable: false }).on("error", () => {});
}
