const tailLength = 10;

/** A name that is cut in its middle where it does not fit, as the ids of a fleet often differ only at their end. */
export function Id({ id }: { id: string }) {
  const characters = Array.from(id);
  if (characters.length <= tailLength + 4) return <>{id}</>;
  return (
    <span class="id" title={id}>
      <span class="ellipsis">{characters.slice(0, -tailLength).join("")}</span>
      <span>{characters.slice(-tailLength).join("")}</span>
    </span>
  );
}
