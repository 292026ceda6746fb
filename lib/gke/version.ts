const VERSION = /^v?(\d+)\.(\d+)(?:\.(\d+)(?:-gke\.(\d+)(?:\+[\w.]+)?)?)?$/;

/** `latest` and `-`, which name no version to compare with. */
export function isVersionAlias(version: string): boolean {
  return version === "latest" || version === "-";
}

/** The numbers that `version` gives; none if it is not a version. */
export function versionParts(version: string): number[] {
  return VERSION.exec(version)?.slice(1).filter((part) => part !== undefined).map(Number) ?? [];
}

/** Negative if `live` is older and positive if it is newer, in the parts that `desired` gives. */
export function compareVersions(live: string | undefined, desired: string): number {
  const parts = versionParts(live ?? "");
  return versionParts(desired).map((part, i) => (parts[i] ?? 0) - part).find(Boolean) ?? 0;
}
