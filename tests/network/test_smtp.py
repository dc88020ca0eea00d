import threading

import pytest
from aiosmtpd.smtp import AuthResult

from pws_desktop.core.errors import ItemError
from pws_desktop.models.mail import MailAccount

# aiosmtpd emits a deprecation warning for its own attribute on every login.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.mark.parametrize("password", ["hunter22", "hünter22"])
def test_refused_login_shows_server_reply_without_password(space, create_mail_server, password):
    reply = "535 5.7.139 Authentication unsuccessful, basic authentication is disabled."
    mail_server = create_mail_server(
        authenticator=lambda *_: AuthResult(
            success=False, handled=False, message=f"{reply} hunter22"
        ),
        auth_require_tls=False,
    )
    account = MailAccount("127.0.0.1", "me@example.org", mail_server.port, user="me")
    with pytest.raises(ItemError, match=reply) as exc_info:
        space.alert_dispatcher.send_test_mail(threading.Event(), account, password)
    assert password not in str(exc_info.value)
