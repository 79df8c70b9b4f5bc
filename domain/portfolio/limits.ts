// The size limit of a state file. It is a separate module so that the CLI can import it without loading the parser.
export const MAX_STATE_BYTES = 50_000_000;
