SESSION_CONFIGS = [{"name": "bandit", "app_sequence": ["bandit"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 0.01, "participation_fee": 0}
LANGUAGE_CODE = "en"
SECRET_KEY = "benchmark-only"
