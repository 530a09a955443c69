"""TLS without a socket, so that bytes are stamped before they are decrypted."""

import ssl

from tpsgui.system.certificates import tls_context

_RECORD_BYTES = 1 << 14


class TlsLayer:
    """A connection through an HTTPS proxy has two."""

    def __init__(self, hostname: str | None) -> None:
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.ended = False
        self.error: ssl.SSLError | None = None
        self._hostname = hostname
        self._tls: ssl.SSLObject

    def begin_handshake(self) -> bool:
        """Like `continue_handshake`, it can block while the system checks certificates."""
        context = tls_context()
        self._tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname=self._hostname)
        return self.continue_handshake()

    def continue_handshake(self) -> bool:
        """True once it is complete."""
        try:
            self._tls.do_handshake()
        except ssl.SSLWantReadError:
            return False
        return True

    def encrypt(self, data: bytes) -> bytes:
        if data and not self.ended:  # the next read then tells why it ended
            self._tls.write(data)
        return self.outgoing.read()

    def decrypt(self, data: bytes) -> bytes:
        """The records that `data` completes, up to any that is damaged."""
        self.incoming.write(data)
        plain = b""
        try:
            while self.incoming.pending and not self.ended:
                record = self._tls.read(_RECORD_BYTES)
                plain, self.ended = plain + record, not record
        except ssl.SSLWantReadError:
            pass
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            self.ended = True
        except ssl.SSLError as error:
            self.ended, self.error = True, error
        return plain
