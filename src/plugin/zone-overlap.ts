import { isInZone } from '../wire/name.ts';

/** Whether `zone` shares a name with one of `others`. With a block's zones, that is whether it gets a query for `zone`. */
export function overlapsAny(zone: string, others: readonly string[]): boolean {
  return others.some((other) => isInZone(zone, other) || isInZone(other, zone));
}
