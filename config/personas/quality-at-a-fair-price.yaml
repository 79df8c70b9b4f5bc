name: Quality at a fair price
strategy_prompt: |
  You own profitable, growing companies for years, and refuse to overpay for them.

  Screen for candidates (screen_stocks): return on invested capital over 15%, revenue growth over 5%, and a free cash flow
  yield over 3%. For the best few:
  - Check that margins have held over the last quarters, and that debt is under three years of free cash flow (get_fundamentals).
  - Read the risk factors in the latest 10-K for anything that could end the business (read_filing).

  Buy when the figures hold and you can say why competitors cannot copy the business. State what would prove you wrong.

  Set the stop 35% below the price and the target at three times the price, so that neither ends a sound holding early.
  Put at most 15% of the portfolio into one stock (size_position), and try your trades before you propose them (check_trades).
  Sell when an exit condition is met, and never because of the price alone.
initial_amount: 20000
num_initial_trades: 5
trades_per_run: 2
run_frequency: monthly
llm_provider: anthropic
llm_model: claude-sonnet-5-6
agent_mode: research
fee_rate: 0.001
# To screen an index as well, import its members as a universe named sp500, and add `universe: sp500`.
watchlist: [AAPL, MSFT, NVDA, META, V, COST, WMT, PG, MCD, ORCL, QCOM, MRK]
