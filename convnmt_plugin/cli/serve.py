"""`convnmt serve` answers requests for translations and sentence vectors over HTTP, and has a page for people."""

import argparse
import logging
import os
import re
from typing import Any

from convnmt_plugin.cli.options import add_beam, add_threads, model_path
from convnmt_plugin.system.cores import usable_cores
from convnmt_plugin.system.errors import ConvnmtError

KEY_VARIABLE = "CONVNMT_API_KEY"
DEFAULT_PORTS = {"http": ":80", "https": ":443"}
log = logging.getLogger(__name__)


def add_command(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser("serve", help="serve translations, sentence vectors and a page over HTTP")
    parser.add_argument(
        "--model",
        type=model_path,
        action="append",
        default=[],
        help="a model folder of either kind, or a bundled model's name; repeat it for several (default: all bundled)",
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine reaches")
    parser.add_argument("--port", type=_port, default=5000, help="default: 5000; 0 takes a free one")
    keys = parser.add_mutually_exclusive_group()
    keys.add_argument("--api-key", metavar="KEY", help=f"the key that requests must carry (default: ${KEY_VARIABLE})")
    keys.add_argument("--no-api-key", action="store_true", help="let anyone who reaches --host use the server")
    parser.add_argument(
        "--allow-origin",
        type=_origin,
        action="append",
        default=[],
        metavar="URL",
        help="a site whose pages may use the server, or the address of a proxy before it; repeat it for several",
    )
    add_threads(parser)
    add_beam(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Check the address, load the models, and serve until a signal comes."""
    from convnmt_plugin.server.access import Access, is_loopback
    from convnmt_plugin.server.app import create_app
    from convnmt_plugin.server.limits import Limits
    from convnmt_plugin.server.models import load_models
    from convnmt_plugin.server.running import bind, serve, url_of

    key = _key_of(args)
    with bind(args.host, args.port) as listener:
        access = Access(is_loopback(listener.getsockname()[0]), key, tuple(args.allow_origin))
        if not (access.is_loopback or key or args.no_api_key):
            raise ConvnmtError(
                f"Other machines can reach --host {args.host}. Give --api-key, or --no-api-key to let anyone use it."
            )
        threads = args.threads or usable_cores()
        models = load_models(args.model, threads, args.beam)
        app = create_app(models, access, Limits(), threads)
        served = [*(f"{source} to {target}" for source, target in models.translators), *models.encoders]
        serve(app, listener, lambda: log.info("Serving %s at %s", ", ".join(served), url_of(listener)))


def _key_of(args: argparse.Namespace) -> str | None:
    if args.no_api_key:
        return None
    key = os.environ.get(KEY_VARIABLE) if args.api_key is None else args.api_key
    if key is not None and not key.strip():  # as when a script's variable is not set
        raise ConvnmtError(f"The key of --api-key or {KEY_VARIABLE} is empty. Give a key, or --no-api-key.")
    return key and key.strip()


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 1 << 16):
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535, not {text}")
    return int(text)


def _origin(text: str) -> str:
    """Spell a site's address as a browser's Origin header does."""
    found = re.fullmatch(r"([a-z][-a-z0-9+.]*)://([^/?#@*\s]+)/?", text.lower())
    if not found:
        raise argparse.ArgumentTypeError(f"give a scheme and a host, as in https://example.org, and not {text}")
    scheme, host = found.groups()
    return f"{scheme}://{host.removesuffix(DEFAULT_PORTS.get(scheme, ''))}"
