// Big files, for `files`, `edits`, `transfers` and the soak. An edit changes the address of a file's last name.
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { address, range } from './dataset.ts';
import { NOERROR, type Question } from './questions.ts';

const NAMES = 1_000_000;
const SERVICES = 10_000;
const QUESTIONS_PER_FILE = 1000;

export type FileName = 'hosts' | 'zone' | 'cluster.yaml';

interface Format {
  file: FileName;
  count: number;
  /** The name in DNS that a label becomes. */
  nameOf(label: string): string;
  header(version: number): string;
  entry(label: string, ipv4: string): string;
}

const FORMATS: Format[] = [
  {
    file: 'hosts',
    count: NAMES,
    nameOf: (label) => `${label}.hosts.test`,
    header: () => '',
    entry: (label, ipv4) => `${ipv4} ${label}.hosts.test\n`,
  },
  {
    file: 'zone',
    // The SOA, the NS and the edited record fill it to the limit.
    count: NAMES - 3,
    nameOf: (label) => `${label}.zone.test`,
    header: (version) => `$TTL 30\n@ SOA ns.test. admin.test. ${version + 1} 7200 1800 86400 30\n@ NS ns.test.\n`,
    entry: (label, ipv4) => `${label} A ${ipv4}\n`,
  },
  {
    file: 'cluster.yaml',
    count: SERVICES,
    nameOf: (label) => `${label}.default.svc.cluster.local`,
    header: () => '',
    entry: (label, ipv4) => serviceManifest(label, ipv4),
  },
];

function serviceManifest(name: string, clusterIP: string): string {
  return `---
apiVersion: v1
kind: Service
metadata:
  name: ${name}
  namespace: default
  labels:
    app: ${name}
spec:
  clusterIP: ${clusterIP}
  selector:
    app: ${name}
  ports:
    - name: http
      port: 80
      protocol: TCP
`;
}

const stableAddress = (index: number): string => address(64, index + 1);

/** The address of a file's edited name, in one version of the file. */
export function editedAddress(version: number): string {
  return address(110, version + 1);
}

export class EditedFile {
  readonly file: FileName;
  readonly editedName: string;
  /** The newest version that has been written, or is being written. */
  version = 0;
  readonly #format: Format;
  /** Made once, because making it stops this process for a second, and its own queries would time out. */
  readonly #stableEntries: Buffer;

  constructor(format: Format) {
    this.#format = format;
    this.file = format.file;
    this.editedName = format.nameOf('edited');
    const entries = range(format.count).map((index) => format.entry(`n${index}`, stableAddress(index)));
    this.#stableEntries = Buffer.from(entries.join(''));
  }

  /** Names from all parts of the file, which no edit changes. */
  get questions(): Question[] {
    const { count, nameOf } = this.#format;
    return range(QUESTIONS_PER_FILE).map((step) => {
      const index = Math.floor((step * (count - 1)) / (QUESTIONS_PER_FILE - 1));
      const name = nameOf(`n${index}`);
      return { name, type: 'A', rcode: NOERROR, answers: [{ name, type: 'A', data: stableAddress(index) }] };
    });
  }

  get content(): Buffer {
    const { header, entry } = this.#format;
    const edited = entry('edited', editedAddress(this.version));
    return Buffer.concat([Buffer.from(header(this.version)), this.#stableEntries, Buffer.from(edited)]);
  }

  /** Writes the next version: by turns in place, as a shell's `>` does, and through a rename. */
  async edit(directory: string): Promise<void> {
    if (this.version % 2 === 1) return this.replace(directory);
    this.version++;
    await writeFile(join(directory, this.file), this.content);
  }

  /** Writes the next version through a rename. */
  async replace(directory: string): Promise<void> {
    const path = join(directory, this.file);
    this.version++;
    await writeFile(`${path}.new`, this.content);
    await rename(`${path}.new`, path);
  }
}

/** `scale` is the share of their full size. */
export function createEditedFiles(scale = 1, only?: FileName): EditedFile[] {
  const formats = FORMATS.filter(({ file }) => file === (only ?? file));
  return formats.map((format) => new EditedFile({ ...format, count: Math.floor(format.count * scale) }));
}
