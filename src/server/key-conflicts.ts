import { isIP } from 'node:net';
import { ConfigError, type ConfigWarning, placeText } from '../common/errors.ts';
import type { ServerKey } from '../corefile/keys.ts';
import { boundAddresses } from '../plugin/bind-addresses.ts';
import type { Block, View } from '../plugin/block.ts';

const labelOf = ({ scheme, zone, port }: ServerKey): string => `${scheme}://${zone}:${port}`;

/** Keys that can't all be served: a zone claimed twice with no view on one address and port, or two schemes on one port. */
export function keyConflicts(blocks: readonly Block[], interfaces: Map<string, string[]>): ConfigError[] {
  const errors = new Map<ServerKey['token'], ConfigError>();
  const claims = new Map<string, { key: ServerKey; bound: string[] }[]>();
  const schemes = new Map<number, ServerKey>();
  for (const block of blocks) {
    const bound = placesOf(block, interfaces);
    for (const key of block.keys) {
      const label = labelOf(key);
      const refuse = (reason: string, other: ServerKey): void => {
        errors.set(
          key.token,
          new ConfigError(key.token, `cannot serve ${label}: ${reason} at ${placeText(other.token)}`),
        );
      };
      if (block.settings.view === undefined) {
        const earlier = claims.get(label) ?? [];
        const rival = earlier.find((claim) => overlap(claim.bound, bound));
        if (rival !== undefined) refuse('it is already defined', rival.key);
        claims.set(label, [...earlier, { key, bound }]);
      }

      const first = schemes.get(key.port) ?? key;
      if (first.scheme !== key.scheme) refuse(`the port already serves ${first.scheme}://`, first);
      schemes.set(key.port, first);
    }
  }
  return [...errors.values()];
}

/** Views that are not asked where they seem to be. */
export function viewWarnings(blocks: readonly Block[], interfaces: Map<string, string[]>): ConfigWarning[] {
  if (blocks.every(({ settings }) => settings.view === undefined)) return [];
  const warnings = new Map<ServerKey['token'], ConfigWarning>();
  const claims = new Map<string, { key: ServerKey; bound: string[]; view: View | undefined }[]>();
  for (const block of blocks) {
    const { view } = block.settings;
    const bound = placesOf(block, interfaces);
    for (const key of block.keys) {
      const warn = (text: string): void => void warnings.set(key.token, { place: key.token, text });
      const earlier = claims.get(labelOf(key)) ?? [];
      for (const other of earlier.filter((claim) => overlap(claim.bound, bound) && (view ?? claim.view))) {
        const at = placeText(other.key.token);
        if ((bound.length === 0) !== (other.bound.length === 0)) {
          warn(
            `of this block and the one at ${at}, only the one with 'bind' is tried on that address; bind both alike`,
          );
        } else if (other.view === undefined) {
          warn(`view '${view?.name}' is hidden by the block at ${at}, which has no view; put that block last`);
        }
      }
      claims.set(labelOf(key), [...earlier, { key, bound, view }]);
    }
  }
  return [...warnings.values()];
}

/** Encrypted keys that are not served as they read: a port has one `tls`, that of its last block with one, or none. */
export function tlsWarnings(blocks: readonly Block[], interfaces: Map<string, string[]>): ConfigWarning[] {
  const warnings = new Map<ServerKey['token'], ConfigWarning>();
  const withTls = blocks.filter(({ settings }) => settings.tls !== undefined);
  for (const block of blocks) {
    for (const { scheme, port, token } of block.keys.filter((key) => key.scheme !== 'dns')) {
      const sharesPort = (other: Block): boolean =>
        other.keys.some((key) => key.port === port) &&
        overlap(placesOf(block, interfaces), placesOf(other, interfaces));
      const used = withTls.findLast(sharesPort);
      const own = block.settings.tls;
      if (used === undefined) {
        warnings.set(token, { place: token, text: `${scheme}:// with no usable 'tls' directive is not encrypted` });
      } else if (own !== undefined && JSON.stringify(own) !== JSON.stringify(used.settings.tls)) {
        const text = `this block's 'tls' has no effect: port ${port} uses that of ${placeText(used.keys[0].token)}`;
        warnings.set(token, { place: token, text });
      }
    }
  }
  return [...warnings.values()];
}

/** The addresses that a block is bound to now, and the interfaces that it waits for. */
function placesOf(block: Block, interfaces: Map<string, string[]>): string[] {
  const named = block.settings.bind.flatMap(({ include }) => include);
  if (named.length === 0) return [];
  return [...boundAddresses(block, interfaces), ...named.filter((word) => !isIP(word) && !interfaces.has(word))];
}

/** No `bind` means every address. */
function overlap(a: string[], b: string[]): boolean {
  return a.length === 0 || b.length === 0 || a.some((address) => b.includes(address));
}
