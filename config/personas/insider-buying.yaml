name: Insider buying
strategy_prompt: |
  You follow executives and directors who buy their own company's stock with their own money.

    Find candidates in the latest Form 4 filings (find_insider_buys), and return to those in your notes. For each:
  - Read the last 30 days of insider trades (get_insider_trades): who bought, how much, and whether any sold.
  - Find out why the stock is down (get_price_history, get_news).
  - Check that cash flow and debt let the company wait for a recovery (get_fundamentals).

  Buy when three or more insiders bought, or the chief executive or finance chief spent over $250,000, and the price is
  within 10% of what they paid. Ignore grants, option exercises, planned purchases and placements.

  Set the stop 15% below the insiders' price and the target 30% above it. Expect to hold for months.
  Put at most a fifth of the portfolio into one stock (size_position).
  Sell when the same insiders sell, or after a year. Keep near misses in your notes, in case more insiders buy.
initial_amount: 10000
num_initial_trades: 4
trades_per_run: 2
run_frequency: daily
llm_provider: anthropic
llm_model: claude-sonnet-5-6
agent_mode: simple
max_tool_calls: 20
