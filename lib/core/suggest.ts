/** `; did you mean "apply"?` when a candidate is close to `typed`, and otherwise nothing. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const best = closest(typed, candidates);
  return best === undefined ? "" : `; did you mean "${best}"?`;
}

/** The candidate that `typed` is most likely a slip for, if any. */
export function closest(typed: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) > bestDistance + 2) continue;
    const distance = editDistance(fold(typed), fold(candidate));
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

function fold(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, "");
}

/** Insertions, deletions, substitutions and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        previous[j]! + 1,
        row[j - 1]! + 1,
        previous[j - 1]! + Number(a[i - 1] !== b[j - 1]),
        swapped ? older[j - 2]! + 1 : Infinity,
      );
    }
    [older, previous] = [previous, row];
  }
  return previous[b.length]!;
}
