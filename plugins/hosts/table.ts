// The entries of a hosts file, by name and by address.
import type { FileReader, Place } from 'corelet/plugin';
import { canonicalName, MAX_NAME_SIZE, parentOf, Type, WireError, type Zones } from 'corelet/wire';
import { type AddressKey, keyOfAddress, keyOfReverseName } from './address-key.ts';
import { EntryStore } from './entry-store.ts';
import { HashIndex, hashOfText, NONE } from './hash-index.ts';
import type { HostsLine } from './lines.ts';

/** The data of a name's records, and where the first of them was written. */
export interface Records {
  readonly place: Place;
  /** Addresses, or for a PTR, names. */
  readonly data: (Buffer | string)[];
}

/** Nearly every name is of this form, which needs no parsing. */
const PLAIN_NAME = /^[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*$/;
/** At first each entry touches new pages of the indexes, which the kernel is slow to supply. */
const ENTRIES_PER_PAUSE = 64;

/** `add` each line, then call `index`, and only then look names up. */
export class HostsTable {
  /** How many records it holds, PTRs included. */
  size = 0;
  readonly #zones: Zones;
  readonly #withReverse: boolean;
  readonly #entries = new EntryStore();
  #byName = new HashIndex(0);
  #byAddress = new HashIndex(0);
  #hasWildcards = false;

  constructor(zones: Zones, withReverse: boolean) {
    this.#zones = zones;
    this.#withReverse = withReverse;
  }

  /** Takes what it can of a line, and warns of the rest. */
  add(hostsLine: HostsLine, warn: FileReader['warn']): void {
    const { file, line, words } = hostsLine;
    const address = keyOfAddress(words[0]);
    if (address === undefined || words.length === 1) {
      const reason = address ? 'has no name after it' : 'is not an IP address';
      warn({ file, line }, `skipped this line: '${words[0]}' ${reason}`);
      return;
    }
    for (let i = 1; i < words.length; i++) {
      try {
        this.#addEntry(hostName(words[i]), address, hostsLine);
      } catch (error) {
        if (!(error instanceof WireError)) throw error;
        warn({ file, line }, `skipped a name: ${error.message}`);
      }
    }
  }

  async index(pause?: FileReader['pause']): Promise<void> {
    const entries = this.#entries;
    const { count } = entries;
    this.#byName = new HashIndex(count);
    this.#byAddress = new HashIndex(this.#withReverse ? count : 0);
    // From the last entry to the first, so that each list ends up in the order written.
    for (let entry = count; entry !== NONE; entry--) {
      this.#byName.prepend(withFamily(entries.nameHash(entry), entries.addressSize(entry)), entry);
      if (this.#withReverse && !entries.isWildcard(entry)) this.#byAddress.prepend(entries.addressHash(entry), entry);
      if (entry % ENTRIES_PER_PAUSE === 0) await pause?.();
    }
  }

  has(name: string, type: number): boolean {
    return this.#entriesFor(name, type, 1).length > 0;
  }

  /** The first `limit` records of a name. A blocklist has all of its names on one address. */
  find(name: string, type: number, limit = Infinity): Records | undefined {
    const entries = this.#entries;
    const found = this.#entriesFor(name, type, limit);
    if (found.length === 0) return undefined;
    const data = found.map((entry) => (type === Type.PTR ? entries.name(entry) : entries.address(entry)));
    return { place: entries.place(found[0]), data };
  }

  #addEntry(name: string, address: AddressKey, place: Place): void {
    if (!this.#zones.covers(name)) return;
    const isWildcard = this.#entries.isWildcard(this.#entries.add(name, address, place));
    this.#hasWildcards ||= isWildcard;
    this.size += this.#withReverse && !isWildcard ? 2 : 1;
  }

  #entriesFor(name: string, type: number, limit: number): number[] {
    if (type === Type.PTR) {
      const address = keyOfReverseName(name);
      return address === undefined ? [] : this.#withAddress(address, limit);
    }
    if (type !== Type.A && type !== Type.AAAA) return [];
    const addressSize = type === Type.A ? 4 : 16;
    const exact = this.#withName(name, addressSize, limit);
    return exact.length === 0 && this.#hasWildcards ? this.#withName(wildcardFor(name), addressSize, limit) : exact;
  }

  #withName(name: string, addressSize: number, limit: number): number[] {
    const index = this.#byName;
    const found: number[] = [];
    const hash = withFamily(hashOfText(name), addressSize);
    for (let entry = index.first(hash); entry !== NONE && found.length < limit; entry = index.next(entry)) {
      if (this.#entries.hasName(entry, name)) found.push(entry);
    }
    return found;
  }

  #withAddress(address: AddressKey, limit: number): number[] {
    const index = this.#byAddress;
    const found: number[] = [];
    const hash = hashOfText(address);
    for (let entry = index.first(hash); entry !== NONE && found.length < limit; entry = index.next(entry)) {
      if (this.#entries.hasAddress(entry, address)) found.push(entry);
    }
    return found;
  }
}

/** Gives a name one hash for its IPv4 addresses and another for its IPv6 ones, so they are never in one list. */
function withFamily(nameHash: number, addressSize: number): number {
  return nameHash ^ addressSize;
}

/** Any byte may stand in a name, but these are slips, and no client would ever ask for the name that they make. */
function hostName(word: string): string {
  if (word.length < MAX_NAME_SIZE - 1 && PLAIN_NAME.test(word)) return `${word}.`;
  if (/[,;"']/.test(word)) throw new WireError(`'${word}' is no host name; put only spaces between names`);
  if (/[^!-~]/.test(word)) throw new WireError(`'${word}' is not ASCII; write it in its xn-- form`);
  return canonicalName(word);
}

function wildcardFor(name: string): string {
  const parent = parentOf(name);
  return parent === '.' ? '*.' : `*.${parent}`;
}
