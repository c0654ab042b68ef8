"""Fresh runs against counts that others measured on an STM32F407."""

import pytest

from pqrig.crosscheck.published import published_rows
from pqrig.toolchain.crates import crate_source

TOLERANCES = {"keccak": 0.0015, "further lines": 0.005}
#: What the authors' SysTick harness adds around a call, emulated in their image.
KECCAK_HARNESS_CYCLES = 22
#: cortexm-AES gives these sizes for its unrolled AES-128 and AES-256, which both exceed the cache.
AES_LINES = (1760 // 16, 2448 // 16)
STRAIGHT_CODE = """
    function {name}
    .rept {lines} * 4; eor.w r3, r3, r2; .endr
    bx lr
"""


def silicon(suite, **cells):
    (row,) = [row for row in published_rows(suite) if cells.items() <= row.cells.items()]
    return float(row["cycles"])


@pytest.fixture(scope="module")
def errors(assemble, run):
    keccak = crate_source("xkcp-sys") / "XKCP/lib/low/KeccakP-1600/ARM"
    names = ("shorter", "longer")
    image = assemble(
        """
        function main
        set r0, 0x20001000
        bl KeccakP1600_Permute_24rounds
        poke FLASH_ACR, 0x705
        .rept 2; bl shorter; bl longer; .endr
        b halt
        """
        + "".join(
            STRAIGHT_CODE.format(name=name, lines=lines)
            for name, lines in zip(names, AES_LINES, strict=True)
        ),
        keccak / "KeccakP-1600-inplace-32bi-armv7m-le-gcc.s",
    )
    unrolled = {"implementation": "CM3_1T_unrolled", "operation": "encrypt", "wait_states": "5"}
    aes = [silicon("cortexm-AES", name=name, **unrolled) for name in ("aes128", "aes256")]
    permutation = silicon("Dilithium-Multi-Moduli", operation="keccak-xkcp")

    def errors_(**timing):
        watched = ("KeccakP1600_Permute_24rounds", *names)
        with run(image, 10**7, watched_functions=watched, timing=timing) as finished:
            first, *_, shorter, longer = (span.cycles for span in finished.spans)
        return {
            "keccak": (first + KECCAK_HARNESS_CYCLES) / permutation - 1,
            # The flash sets the pace of both, so the further lines cost the same in any code.
            "further lines": (aes[0] + longer - shorter) / aes[1] - 1,
        }

    return errors_


def test_the_model_agrees_with_silicon(errors):
    assert {row: error for row, error in errors().items() if abs(error) > TOLERANCES[row]} == {}


@pytest.mark.parametrize(
    ("rule", "row"),
    [
        ("load_pipelining", "keccak"),
        ("write_buffer", "keccak"),
        ("load_after_store", "keccak"),
        ("held_fetch", "keccak"),
        ("flash_wait_states", "further lines"),
        ("flash_prefetch", "further lines"),
    ],
)
def test_without_a_rule_it_does_not(errors, rule, row):
    assert abs(errors(**{rule: False})[row]) > TOLERANCES[row]
