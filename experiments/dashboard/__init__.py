"""The dashboard: the first society of `run`, played hop by hop under two minds.

It is served from this process, with no call to the internet.
"""

import errno
import os
import socket
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

from ...scenarios.errors import InputError, import_extra
from ..study.keys import Study
from .controls import Controls, is_export

EXTRA, PACKAGES = "dashboard", ("solara", "solara_assets")
# Solara reads these as it is imported.
SOLARA_SETTINGS = {
    "SOLARA_APP": f"{__package__}.page",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",
    "SOLARA_ASSETS_PROXY": "true",  # scripts come from solara-assets, and not from a CDN
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_TITLE": "normcascade",
    "SOLARA_KERNEL_CULL_TIMEOUT": "1m",  # a tab that has vanished is forgotten after this
}
SECONDS_TO_CLOSE = 2


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Choose another with --port, or any free one with --port 0."
            ) from None
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Give --host an address of this "
            "machine, and --port a number above 1023."
        ) from None


def is_private(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def prepare(study: Study, file: Path | None) -> None:
    """Check the extra and the study, and compile what the first tab would wait for."""
    for module in PACKAGES:
        if not find_spec(module):
            import_extra(module, EXTRA)  # says so before a survey is paid for
    controls = Controls(study, opens_on_an_act=not is_export(file))
    controls.play({}, {})
    os.environ.update(SOLARA_SETTINGS)
    from . import page

    page.page = page.Dashboard(controls)


def serve(listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Serve what `prepare` made until interrupted. `announce` is given the address."""
    import uvicorn
    from solara.server.starlette import app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    host, port = listener.getsockname()[:2]
    host = f"[{host}]" if ":" in host else host
    if is_private(listener):
        # Else a website could reach the page by pointing its own name at this machine.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", host])
    warnings.filterwarnings("ignore", "Cookies with samesite=none")  # it falls back to lax
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=SECONDS_TO_CLOSE)
    announce(f"http://{host}:{port}")
    uvicorn.Server(config).run([listener])
