import { expect, it } from 'vitest';
import { LIMITS } from '../../../src/common/limits.ts';
import { Memo } from '../../../src/kubernetes/answers/memo.ts';

const answer = { size: LIMITS.cluster_memo_bytes / 1000 };
const keys = Array.from({ length: 1000 }, (_, i) => `key-${i}`);

it('keeps the newest answers, up to its share of the limit', () => {
  const memo = new Memo(1 / 10);
  for (const key of keys) memo.set(key, answer);
  const kept = keys.filter((key) => memo.get(key));
  expect(kept).toEqual(keys.slice(-kept.length));
  expect(kept.length).toBeGreaterThan(90);
  expect(kept.length).toBeLessThan(100);
});

it('counts an answer that is replaced only once', () => {
  const memo = new Memo(1 / 10);
  memo.set('first', answer);
  for (const _ of keys) memo.set('again', answer);
  expect(memo.get('first')).toBe(answer);
});
