// The `sign` lines of one block.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Args,
  ConfigError,
  type Directive,
  FileError,
  mapAll,
  readDirective,
  type SetupContext,
} from 'corelet/plugin';
import type { Dnssec, SigningKey, ZoneFileSource } from 'corelet/server';

/** One zone to sign. */
export interface Job {
  readonly source: ZoneFileSource;
  /** The path of the signed file. */
  readonly output: string;
  readonly keys: readonly SigningKey[];
}

type WrittenJob = Job & { readonly directive: Directive };

const DEFAULT_DIRECTORY = '/var/lib/coredns';
/** As dnssec-keygen names it: the zone, the algorithm and the key tag. */
const KEY_FILE = /^K(.*\.)\+\d{3}\+\d{5}\.key$/;

export function readJobs(context: SetupContext, dnssec: Dnssec): WrittenJob[] {
  const jobs = mapAll(context.directives, (directive) => readLine(directive, context, dnssec)).flat();
  const taken = new Set(jobs.map(({ source }) => source.path));
  return mapAll(jobs, (job) => {
    if (taken.has(job.output)) {
      throw new ConfigError(
        job.directive,
        `sign: this would overwrite ${job.output}, which 'sign' reads or writes already`,
      );
    }
    taken.add(job.output);
    return job;
  });
}

function readLine(directive: Directive, context: SetupContext, dnssec: Dnssec): WrittenJob[] {
  let path = '';
  let directory = context.path(DEFAULT_DIRECTORY);
  const keysByZone = new Map<string, SigningKey[]>();

  function addKeyFile(args: Args): void {
    const key = dnssec.readKey(args.word('a key file'), args, context);
    if (!key.isKeySigningKey) throw args.error(`key ${key.tag} is no KSK; make one with dnssec-keygen -f KSK`);
    for (const keys of keysByZone.values()) keys.push(key);
  }

  function addKeyDirectory(args: Args): void {
    const folder = context.path(args.word('a folder'));
    for (const name of namesIn(folder)) {
      const keys = keysByZone.get(KEY_FILE.exec(name)?.[1].toLowerCase() ?? '');
      if (keys === undefined) continue;
      const key = dnssec.readKey(join(folder, name), args, { path: (absolute) => absolute });
      if (key.isKeySigningKey) keys.push(key);
      else args.warn(`${name} is no KSK, and is not used`);
    }
  }

  readDirective(
    directive,
    (args) => {
      path = context.path(args.word('a zone file'));
      for (const zone of args.zones(context.block.zones).names) keysByZone.set(zone, []);
    },
    {
      key(args) {
        const add = args.oneOf('file', 'directory') === 'file' ? addKeyFile : addKeyDirectory;
        args.oneOrMore(() => add(args));
      },
      directory: (args) => (directory = context.path(args.word('a folder'))),
    },
  );
  return mapAll([...keysByZone], ([origin, keys]) => {
    if (keys.length === 0) throw new ConfigError(directive, `sign: no key for ${origin}; add a line 'key file KEY'`);
    // A reverse zone may have a slash in its name (RFC 2317).
    const output = join(directory, `db.${origin.replaceAll(/[/\\]/g, '-')}signed`);
    const distinct = new Map(keys.map((key) => [key.dnskey.data.toString('hex'), key]));
    return { directive, source: { path, origin, root: context.path('.') }, output, keys: [...distinct.values()] };
  });
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    throw new FileError(folder, error);
  }
}
