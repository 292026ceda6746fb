const KUBERNETES_VERSION = /^v(\d+)(?:(alpha|beta)(\d+))?$/;

/** Kubernetes' order: stable, beta, alpha, each with higher numbers first; then others by name. */
export function compareVersions(a: string, b: string): number {
  const [rankA, rankB] = [rank(a), rank(b)];
  const differences = rankA.map((part, i) => (rankB[i] ?? 0) - part);
  return differences.find((difference) => difference !== 0) ?? Number(a > b) - Number(a < b);
}

function rank(version: string): number[] {
  const [, major, stability = "stable", minor = 0] = KUBERNETES_VERSION.exec(version) ?? [];
  if (major === undefined) return [-1, 0, 0];
  return [["alpha", "beta", "stable"].indexOf(stability), Number(major), Number(minor)];
}
