import logging
from collections.abc import Callable

# Hears of trouble that must not stop training, such as an API that is down.
Warn = Callable[[str], None]


def warn_in_log(message: str) -> None:
    logging.getLogger("rft_billing").warning("rft-billing: %s", message)
