// Takes from a reply the records that answer the question, and nothing else.
//
// A reply may go on past an alias, with the target's records. Those are dropped, and the target is asked for by itself,
// because it may be in another zone (RFC 2181 5.4.1).
import {
  encodeName,
  isInZone,
  labelsOf,
  nameIn,
  nameRecord,
  parentOf,
  type ResourceRecord,
  type Sections,
  Type,
  targetOf,
  WireError,
} from 'corelet/wire';
import { Answer, type Asked } from './answer.ts';
import { isFromWildcard, proofsIn, setOf } from './record-sets.ts';

/** The records that were asked for, or an alias. Undefined if the reply has neither. */
export function answerIn({ answers: section, authority }: Sections, asked: Asked): Answer | undefined {
  const { name, type } = asked.question;
  const dname = section.find((each) => each.type === Type.DNAME && each.name !== name && isInZone(name, each.name));
  if (dname !== undefined) return applyDname(setOf(section, dname.name, Type.DNAME), asked);

  // An answer from a wildcard comes with proof that the name itself does not exist (RFC 4035 3.1.3.3).
  const proofsFor = (set: ResourceRecord[]): ResourceRecord[] => (set.some(isFromWildcard) ? proofsIn(authority) : []);
  const answers = setOf(section, name, type);
  if (answers.length > 0) return new Answer(asked, { kind: 'answer', answers, authority: proofsFor(answers) });
  const cname = setOf(section, name, Type.CNAME);
  if (cname.length === 0) return undefined;
  return new Answer(asked, { kind: 'alias', answers: cname, authority: proofsFor(cname), target: targetIn(cname[0]) });
}

/** A denial, with the SOA that says how long it holds, and its proof. */
export function denialIn({ authority }: Sections, asked: Asked, kind: 'nodata' | 'nxdomain'): Answer {
  const { name } = asked.question;
  const apex = authority.find((record) => record.type === Type.SOA && isInZone(name, record.name))?.name;
  const soa = apex === undefined ? [] : setOf(authority, apex, Type.SOA);
  const proofs = proofsIn(authority);
  const deniesBelow = kind === 'nxdomain' && isSureOfNamesBelow(asked, proofs);
  return new Answer(asked, { kind, authority: [...soa, ...proofs], deniesBelow });
}

/** A DNAME is an alias for all the names below its owner. The CNAME that follows from it is made here (RFC 6672 3.4). */
function applyDname(set: ResourceRecord[], asked: Asked): Answer {
  const { name, type } = asked.question;
  const [dname] = set;
  const target = nameIn(labelsOf(name, dname.name).join('.'), targetIn(dname));
  try {
    const answers = [...set, nameRecord(name, Type.CNAME, dname.ttl, target)];
    const endsHere = type === Type.CNAME || type === Type.ANY;
    return new Answer(asked, endsHere ? { kind: 'answer', answers } : { kind: 'alias', answers, target });
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
    return new Answer(asked, { kind: 'yxdomain', answers: set });
  }
}

/**
 * NXDOMAIN means that nothing exists below the name either (RFC 8020). But some servers also say it of a name that has
 * no records and does have names below it. So only the root is taken at its word, and a zone that gives a proof.
 */
function isSureOfNamesBelow({ question: { name }, zone }: Asked, proofs: readonly ResourceRecord[]): boolean {
  if (zone === '.' && parentOf(name) === '.') return true;
  const nsec = proofs.filter(({ type }) => type === Type.NSEC);
  // An NSEC's data begins with the next name in the zone, which must not be one below this. It may have capitals.
  const folded = (bytes: Buffer): string => bytes.toString('latin1').toLowerCase();
  if (nsec.length > 0) return !nsec.some(({ data }) => folded(data).includes(folded(encodeName(name))));
  // The opt-out flag says that unsigned zones may exist in the gap (RFC 5155 3.1.2.1).
  const nsec3 = proofs.filter(({ type }) => type === Type.NSEC3);
  return nsec3.length > 0 && nsec3.every(({ data }) => (data[1] & 1) === 0);
}

function targetIn(alias: ResourceRecord): string {
  return targetOf(alias)?.toLowerCase() ?? '.';
}
