// Reading parsed JSON or YAML, whose shape is not known yet.

/** The keys and indexes that lead to a value. */
export type Path = readonly (string | number)[];

/** Undefined if there is nothing at the path, or null. */
export function valueAt(data: unknown, path: Path): unknown {
  const step = (value: unknown, key: string | number): unknown =>
    typeof value === 'object' && value !== null ? (Reflect.get(value, key) ?? undefined) : undefined;
  return path.reduce(step, data);
}

/** kubectl reads YAML 1.1, which has more words for true and false. Undefined for any other value. */
export function yamlBoolean(value: unknown): boolean | undefined {
  if (/^(true|yes|on|y)$/i.test(String(value))) return true;
  return /^(false|no|off|n)$/i.test(String(value)) ? false : undefined;
}
