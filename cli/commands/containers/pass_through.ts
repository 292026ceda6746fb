import { write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const RETRY_MS = 5;

/** The bytes as they are: they may be an archive, so unlike our own output they are not escaped. */
export function passThrough(descriptor: number): WritableStream<Uint8Array> {
  return new WritableStream({
    async write(bytes): Promise<void> {
      for (let sent = 0; sent < bytes.length;) {
        try {
          sent += (await promisify(write)(descriptor, bytes.subarray(sent))).bytesWritten;
        } catch (error) {
          // A parent may hand us a pipe that is set not to block.
          if ((error as { code?: string }).code !== "EAGAIN") throw error;
          await sleep(RETRY_MS);
        }
      }
    },
  });
}

/** A reader that closes the pipe, as `head` does, has all that it wanted. */
export function isClosedPipe(error: unknown): boolean {
  return (error as { cause?: { code?: string } }).cause?.code === "EPIPE";
}
