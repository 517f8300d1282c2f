export const rolloutPath = (id: string) => `/rollouts/${encodeURIComponent(id)}`;
