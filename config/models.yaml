# What @pydantic/genai-prices lacks, in the format of a user's models.yaml. Dollars for a million tokens.
# Where a vendor's cache-read price could not be confirmed, it is a tenth of the input price, which is the most charged.
anthropic:claude-sonnet-5-6: { input: 2, cached_input: 0.2, cache_write: 2.5, output: 10, context_tokens: 1000000 }
anthropic:claude-opus-5-6: { input: 4, cached_input: 0.4, cache_write: 5, output: 20, context_tokens: 1000000 }
anthropic:claude-fable-5-2:
  { input: 8, cached_input: 0.8, cache_write: 10, output: 40, context_tokens: 1000000, cutoff: 2026-06-30 }
openai:gpt-6.2-sol:
  input: 2
  cached_input: 0.1
  cache_write: 2.5
  output: 10
  context_tokens: 922000
  cutoff: 2026-06-01
  rejects_reasoning: [none, minimal]
  long: { over_tokens: 272000, input: 4, cached_input: 0.2, cache_write: 5, output: 15 }
openai:gpt-6.2-astra:
  input: 8
  cached_input: 0.4
  cache_write: 10
  output: 40
  context_tokens: 922000
  rejects_reasoning: [none, minimal]
  long: { over_tokens: 272000, input: 16, cached_input: 0.8, cache_write: 20, output: 60 }
openai:gpt-6.3-astra:
  input: 8
  cached_input: 0.4
  cache_write: 10
  output: 40
  context_tokens: 922000
  cutoff: 2026-05-18
  rejects_reasoning: [none, minimal]
  long: { over_tokens: 272000, input: 16, cached_input: 0.8, cache_write: 20, output: 60 }
openai:gpt-6.1-terra:
  input: 1
  cached_input: 0.05
  cache_write: 1.25
  output: 5
  long: { over_tokens: 272000, input: 2, cached_input: 0.1, cache_write: 2.5, output: 7.5 }

# Training cutoffs from the vendors' model pages. Where a page gives only the month, this is its last day.
openai:gpt-6-luna: { cutoff: 2026-05-18 }
anthropic:claude-fable-5-1: { cutoff: 2026-06-30 }
anthropic:claude-opus-5-5: { cutoff: 2026-06-30 }
anthropic:claude-sonnet-5-5: { cutoff: 2026-06-30 }
anthropic:claude-haiku-5-5: { cutoff: 2026-06-30 }
anthropic:claude-opus-5: { cutoff: 2026-05-31 }
anthropic:claude-sonnet-5: { cutoff: 2026-01-31 }
