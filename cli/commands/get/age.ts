import { formatDuration } from "../../../lib/core/duration.ts";

export function age(time = ""): string {
  const seconds = Math.max(1, Math.round((Date.now() - Date.parse(time)) / 1000));
  return Number.isNaN(seconds) ? "" : formatDuration(seconds * 1000);
}
