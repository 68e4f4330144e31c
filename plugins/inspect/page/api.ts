async function call<Reply>(path: string, options?: RequestInit): Promise<Reply> {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error('The server does not answer. Is it still running?');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export function get<Reply>(path: string, parameters: Record<string, string> = {}): Promise<Reply> {
  return call(`${path}?${new URLSearchParams(parameters)}`);
}

export function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  return call(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
}
