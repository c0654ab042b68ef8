"""A broker's keys for both methods at every level, each level under its own root."""

from pqrig.channel.frames import KEM_BY_LEVEL, Method
from pqrig.pki.certificate import Role
from pqrig.pki.identity import Identity, Validity
from pqrig.schemes.computer import Computer

SIGNATURE_BY_LEVEL: dict[int, str] = {1: "ml-dsa-44", 3: "ml-dsa-65", 5: "ml-dsa-87"}
ROOT_NAME = "root"
YEAR_S = 365 * 86_400
ROOT_VALIDITY_S = 30 * YEAR_S


class BrokerCredentials:
    def __init__(
        self, name: str, now_s: int, computer: Computer, validity_s: int = 2 * YEAR_S
    ) -> None:
        self._roots: dict[int, Identity] = {}
        self._identities: dict[tuple[Method, int], Identity] = {}
        for level, scheme in SIGNATURE_BY_LEVEL.items():
            root = Identity.root(ROOT_NAME, scheme, Validity(now_s, ROOT_VALIDITY_S), computer)
            self._roots[level] = root
            schemes: dict[Method, str] = {"signature": scheme, "kem": KEM_BY_LEVEL[level]}
            for method, own_scheme in schemes.items():
                key = computer.key_pair(own_scheme)
                validity = Validity(now_s, validity_s)
                self._identities[method, level] = root.enrol(
                    Role.SERVER, name, key, validity, computer
                )

    def root(self, level: int) -> Identity:
        return self._roots[level]

    def identity(self, method: Method, level: int) -> Identity:
        return self._identities[method, level]
