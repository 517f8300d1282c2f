/** Gives a test of whether a text holds the pattern, in any letter case. As in the API, * stands for any text. */
export function holding(pattern: string): (text: string) => boolean {
  const parts = pattern.trim().toLowerCase().split("*");
  return (text) => {
    const lower = text.toLowerCase();
    let from = 0;
    return parts.every((part) => {
      const at = lower.indexOf(part, from);
      from = at + part.length;
      return at >= 0;
    });
  };
}
