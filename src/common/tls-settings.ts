/** Whether a client is asked for a certificate, must give one, and has it verified. */
export const CLIENT_AUTH = {
  nocert: { asks: false, requires: false, verifies: false },
  request: { asks: true, requires: false, verifies: false },
  require: { asks: true, requires: true, verifies: false },
  verify_if_given: { asks: true, requires: false, verifies: true },
  require_and_verify: { asks: true, requires: true, verifies: true },
} as const;

/** What the `tls` directive gives a listener. Certificates and the key are PEM text. */
export interface TlsSettings {
  readonly cert: string;
  readonly key: string;
  /** The authorities that vouch for clients. Without it, Node's own list does. */
  readonly ca?: string;
  readonly clientAuth: keyof typeof CLIENT_AUTH;
  /** Gets each session's secrets, as lines in the SSLKEYLOGFILE format. */
  readonly logKey?: (line: Buffer) => void;
}
