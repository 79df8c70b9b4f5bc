// The name and the label of the rule-based mock model.
export const MOCK = "mock";
export const MOCK_LABEL = "mock (rule-based, not an LLM)";

export function formatModelLabel(name: string): string {
  return name === MOCK ? MOCK_LABEL : name;
}
