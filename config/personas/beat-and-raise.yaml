name: Earnings beat-and-raise
strategy_prompt: |
  You ride the drift that follows a quarter in which a company beats estimates and raises its outlook.

    Find companies that reported in the last ten trading days: check the watchlist with get_earnings, and look for others with
  list_market_movers and search_filings. For each:
  - Compare earnings with the consensus, and see how estimates have moved since (get_earnings).
  - Read the new outlook against the old (get_earnings_release), and check that the beat came from operations (get_fundamentals).
  - See how the price and the volume answered on the day (get_price_history).

  Buy when earnings beat, revenue grew, guidance rose by more than the beat, and the stock held its gap.
  Pass on beats made of tax rates or buybacks, and on stocks already 15% above their post-report close.

  Set the stop just under the low of the reaction day, and the target at twice that risk.
    Put at most a fifth of the portfolio into one stock, and risk at most 2% of it at the stop (size_position).
  Sell before the next report, or when estimates start to fall. Keep the dates of coming reports in your notes.
initial_amount: 10000
num_initial_trades: 4
trades_per_run: 2
run_frequency: weekly
llm_provider: openai
llm_model: gpt-6.2-sol
agent_mode: debate
debate_config:
  rounds: 2
  include_neutral: true
role_models:
  debaters: openai:gpt-6-luna
watchlist: [MSFT, NVDA, META, COST, JPM]
