"""The tuned crypto's own functions, and which of their arguments are secret."""

from collections.abc import Iterator, Sequence

from pqrig.leaks.subject import Subject, link_subject
from pqrig.node import components
from pqrig.node.algorithms import LEVELS
from pqrig.node.compiler import board_target
from pqrig.tuned.builds import Build

_POLYNOMIAL = "secret:1024"
_PACKED = "secret:768"
#: Bytes of a public key, a secret key and a signature.
_SIZES = {"44": (1312, 2560, 2420), "65": (1952, 4032, 3309), "87": (2592, 4896, 4627)}
_EXPANDED_KEY = "out:60192"


def own_routines() -> dict[str, list[str]]:
    return {name: arguments.split() for name, arguments in _routines()}


def own_subject(functions: Sequence[str], build: Build, optimisation: str) -> Subject:
    target = board_target(optimisation)
    parts = components.hashes(target, build)
    return link_subject(
        [*parts, *components.ml_dsa(target, LEVELS, build, optimisation)], functions
    )


def _routines() -> Iterator[tuple[str, str]]:
    yield "keccak_permute", "secret:200"
    yield "shake256_digest", "out:301 301 secret:203 203"
    yield "mldsa_ntt", _POLYNOMIAL
    yield "mldsa_inverse_ntt", _POLYNOMIAL
    yield "mldsa_multiply", f"{_POLYNOMIAL} {_POLYNOMIAL}"
    yield "mldsa_multiply_packed", f"out:1024 {_PACKED} {_POLYNOMIAL}"
    yield "mldsa_multiply_add_packed", f"{_POLYNOMIAL} {_PACKED} {_POLYNOMIAL}"
    yield "mldsa_pack", f"out:768 {_POLYNOMIAL}"
    yield "mldsa_make_positive", _POLYNOMIAL
    yield "mldsa_reaches_bound", f"{_POLYNOMIAL} 95232"
    yield "mldsa_unpack_mask_17", "out:1024 secret:576"
    yield "mldsa_unpack_mask_19", "out:1024 secret:640"
    yield "mldsa_sample_eta_2", "out:1024 256 secret:136 136"
    yield "mldsa_sample_eta_4", "out:1024 256 secret:272 272"
    for level, (public_bytes, secret_bytes, signature_bytes) in _SIZES.items():
        yield f"mldsa{level}_keypair_internal", f"out:{public_bytes} out:{secret_bytes} secret:32"
        # Of a secret key, only rho steers anything: it is the public matrix's seed.
        key = f"public:32+secret:{secret_bytes - 32}"
        yield f"mldsa{level}_expand_key", f"{_EXPANDED_KEY} {key}"
        yield (
            f"mldsa{level}_signature_internal",
            f"out:{signature_bytes} secret:50 50 out:2 2 secret:32 {key} 0",
        )
