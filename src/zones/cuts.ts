// Zone cuts: the delegations and DNAMEs below which a zone has no answers of its own. They hide records, as a CNAME does.
import type { FileReader } from '../files/file-reader.ts';
import { Type, types } from '../wire/constants.ts';
import { endOfGroup } from './binary-search.ts';
import { RecordList } from './record-list.ts';
import { nameAndType, type RecordId, type RecordStore } from './record-store.ts';
import { STEPS_PER_PAUSE } from './slices.ts';

/** The types that a name with a CNAME may have (RFC 4035 2.5). */
export const BESIDE_CNAME: readonly number[] = [Type.CNAME, Type.RRSIG, Type.NSEC];
/** The types at a delegation that belong to the parent zone. */
const AT_DELEGATION: readonly number[] = [Type.NS, Type.DS, Type.RRSIG, Type.NSEC];

/** At one name, the first record of each type that can hide others. */
interface HidingRecords {
  delegation: RecordId | undefined;
  cname: RecordId | undefined;
  dname: RecordId | undefined;
}

/** Gives the first record of each cut that lies below no other, and warns of each hidden record. `ids` are sorted. */
export async function findCuts(
  store: RecordStore,
  ids: Uint32Array,
  { warn, pause }: Pick<FileReader, 'warn' | 'pause'>,
): Promise<RecordList> {
  const cuts: RecordId[] = [];
  let lastCutKey: string | undefined;
  for (let start = 0, end = 0; start < ids.length; start = end) {
    end = endOfGroup(ids, start, store.hasSameOwner);
    const isBelowCut = lastCutKey !== undefined && store.compareToPrefix(ids[start], lastCutKey) === 0;
    const cutAbove = isBelowCut ? cuts.at(-1) : undefined;
    const here = hidingRecordsAt(store, ids, start, end);
    const cut = here.delegation ?? here.dname;
    if (cut !== undefined && !isBelowCut) {
      cuts.push(cut);
      lastCutKey = store.ownerKey(cut);
    }
    for (let i = start; i < end; i++) {
      const causeId = hiddenBy(store, ids[i], cutAbove, here);
      if (causeId !== undefined && causeId !== ids[i]) {
        const [record, cause] = [store.get(ids[i]), store.get(causeId)];
        const hider = `the ${types.name(cause.type)} record at ${store.placeText(cause)}`;
        warn(record, `${nameAndType(record)} is hidden by ${hider}`);
      }
      if ((i + 1) % STEPS_PER_PAUSE === 0) await pause();
    }
  }
  return new RecordList(store, new Uint32Array(cuts));
}

/** The records from `start` up to `end` are those of one name. */
function hidingRecordsAt(store: RecordStore, ids: Uint32Array, start: number, end: number): HidingRecords {
  const found: HidingRecords = { delegation: undefined, cname: undefined, dname: undefined };
  for (let i = start; i < end; i = endOfGroup(ids, i, store.isSameSet)) {
    const id = ids[i];
    const type = store.type(id);
    if (type === Type.NS && !store.isAtApex(id)) found.delegation = id;
    if (type === Type.CNAME) found.cname = id;
    if (type === Type.DNAME) found.dname = id;
  }
  return found;
}

/** The record that is served in place of this one, which may be itself. */
function hiddenBy(
  store: RecordStore,
  id: RecordId,
  cutAbove: RecordId | undefined,
  here: HidingRecords,
): RecordId | undefined {
  const type = store.type(id);
  const isGlue = type === Type.A || type === Type.AAAA;
  if (cutAbove !== undefined) return isGlue && store.type(cutAbove) === Type.NS ? undefined : cutAbove;
  if (here.delegation !== undefined) return isGlue || AT_DELEGATION.includes(type) ? undefined : here.delegation;
  // The apex keeps its SOA and NS records even beside a CNAME.
  if ((type === Type.SOA || type === Type.NS) && store.isAtApex(id)) return undefined;
  if (type !== Type.CNAME && BESIDE_CNAME.includes(type)) return undefined;
  return here.cname ?? (type === Type.DNAME ? here.dname : undefined);
}
