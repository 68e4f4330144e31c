import {
  type Args,
  ConfigError,
  type Directive,
  overlapsAny,
  readDirective,
  type SetupContext,
  TSIG_KEYS,
} from 'corelet/plugin';
import { Opcode, type TsigKey, Type, types, Zones } from 'corelet/wire';
import { type KeyClass, KeyReader } from './keys.ts';

/** The types, or the opcodes, that need a signature. */
class Requirement {
  readonly #codes = new Set<number>();
  #isAll = false;
  /** Whether any line gives it, if only as `none`. */
  isStated = false;

  has(code: number): boolean {
    return this.#isAll || this.#codes.has(code);
  }

  /** Adds to what earlier lines require. */
  read(args: Args, what: string, codeOf: (word: string) => number | undefined): void {
    this.isStated = true;
    if (args.accept('all')) this.#isAll = true;
    else if (!args.accept('none')) args.oneOrMore(() => this.#codes.add(args.parsed(what, codeOf)));
    args.ignoreRest();
  }
}

export interface Options {
  readonly zones: Zones;
  /** By name. */
  readonly keys: ReadonlyMap<string, TsigKey>;
  readonly types: Requirement;
  readonly opcodes: Requirement;
}

const OPCODES = new Map<string, number>(Object.entries(Opcode));

export function readOptions(context: SetupContext, Key: KeyClass): Options {
  const { directive, block } = context;
  const reader = new KeyReader(Key);
  const { keys } = reader;
  // Shared first, so that a mistake in one line here does not make later plugins miss every key.
  context.share(TSIG_KEYS, keys);
  const required = { types: new Requirement(), opcodes: new Requirement() };
  const zones: string[] = directive.args.length === 0 ? [...block.zones] : [];
  refuseLoneSecret(directive);
  readDirective(directive, (args) => args.all(() => zones.push(...readZone(args, block.zones))), {
    secret: (args) => reader.readSecret(args),
    secrets: (args) => reader.readFile(args, context.path),
    require: (args) => required.types.read(args, "a query type, 'all' or 'none'", types.code),
    require_opcode: (args) =>
      required.opcodes.read(args, `${[...OPCODES.keys()].join(', ')}, 'all' or 'none'`, (word) =>
        OPCODES.get(word.toUpperCase()),
      ),
  });
  const options = { zones: new Zones(zones), keys, ...required };
  warnOfTraps(options, context);
  return options;
}

/** A pasted line may break before its secret, which the usual error for an unknown option would quote. */
function refuseLoneSecret({ options }: Directive): void {
  const lone = options.find(({ name }) => /^[A-Za-z0-9+/]{20,}=*$/.test(name));
  if (lone !== undefined) throw new ConfigError(lone, "tsig: a secret belongs on the line of its 'secret NAME'");
}

function readZone(args: Args, blockZones: readonly string[]): string[] {
  const zones = args.zone();
  if (!zones.some((zone) => overlapsAny(zone, blockZones))) {
    args.warn('this line has a zone that the block does not serve, so it guards nothing there');
  }
  return zones;
}

function warnOfTraps({ keys, types, opcodes }: Options, context: SetupContext): void {
  const { directive, warn } = context;
  if (keys.size === 0) {
    warn(directive, 'tsig: it defines no key, so it accepts the keys of every other block on the same port');
  }
  if (opcodes.has(Opcode.QUERY)) return;
  if (types.has(Type.AXFR) !== types.has(Type.IXFR)) {
    warn(directive, "tsig: both AXFR and IXFR can give the whole zone, so write 'require AXFR IXFR'");
  }
  if (!types.isStated && context.hasDirective('transfer')) {
    warn(
      directive,
      "tsig: unsigned transfers are allowed; write 'require AXFR IXFR', or 'require none' if that is meant",
    );
  }
}
