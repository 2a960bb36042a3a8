"""`remit demo`: a small pottery shop and its blog, agents, and an example front end."""

SLUG = LOGIN = "demo"
PRICE_BOT = "demo-price-bot"
PRICES_TITLE = "Spring prices"
