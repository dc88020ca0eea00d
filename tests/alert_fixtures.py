"""Fixtures for alerts, and for SMTP and webhook receivers on loopback."""

import email
import email.policy
import json
import socket
from types import SimpleNamespace

import pytest

from pws_desktop.models.alerts import Alert, AlertKind
from pws_desktop.models.changes import Change
from pws_desktop.models.watches import Watch


@pytest.fixture
def raise_alert(space, clock, create_site):
    """Return a function that adds an alert for a paused watch to the inbox."""
    page, store = create_site().put("/", "<h1>Ferry fares</h1>"), space._store
    with store.write(Change.WATCHES):
        watch_id = store.watches.add(1, Watch("Ferry", (), is_paused=True), clock())

    def add_alert(*lines, channels=(), name="Ferry", kind=AlertKind.CHANGE):
        with store.write(Change.ALERTS):
            return store.alerts.add(Alert(watch_id, name, kind, clock(), lines, page), channels)

    add_alert.watch_id, add_alert.page = watch_id, page
    return add_alert


@pytest.fixture
def webhook_receiver(site, monkeypatch):
    """Record the headers and payload of each POST in `posts`, and respond with `status`."""
    receiver = SimpleNamespace(posts=[], status=200, headers={}, origin=site.origin)

    def handle_post(request):
        body = request.rfile.read(int(request.headers["content-length"]))
        receiver.posts.append((request.headers, json.loads(body)))
        request.send_reply(status=receiver.status, headers=receiver.headers)

    handler = site._server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_POST", handler.do_GET, raising=False)
    receiver.address = site.add_route("/hook/s3cret", handle_post)
    return receiver


@pytest.fixture
def create_mail_server():
    from aiosmtpd.controller import Controller

    controllers = []

    class RecordingSmtpHandler:
        def __init__(self):
            self.messages, self.response = [], "250 OK"

        async def handle_DATA(self, _server, _session, envelope):
            self.messages.append(
                email.message_from_bytes(envelope.content, policy=email.policy.SMTP)
            )
            self.recipients = envelope.rcpt_tos
            return self.response

    def start_server(**options):
        handler = RecordingSmtpHandler()
        with socket.create_server(("127.0.0.1", 0)) as free_socket:
            handler.port = free_socket.getsockname()[1]
        controllers.append(
            Controller(handler, "127.0.0.1", handler.port, server_hostname="post.test", **options)
        )
        controllers[-1].start()
        return handler

    yield start_server
    for controller in controllers:
        controller.stop()
