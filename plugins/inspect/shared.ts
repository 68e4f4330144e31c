import { Slot } from '../../src/plugin/contract.ts';

/** The URL of the block's inspector. */
export const INSPECTOR = new Slot<string>();
