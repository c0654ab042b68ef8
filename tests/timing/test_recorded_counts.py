"""The calibrated model's counts for other people's assembly, so that no change moves it unnoticed.

The figures are emulated. Change them only together with the tables in timing/reference.
"""

import pytest

from pqrig.toolchain.crates import crate_source

#: Cycles of a second call, at 0 wait states, and at 5 with the accelerator on.
EMULATED_CYCLES = {
    "KeccakP1600_Permute_24rounds": (11709, 12715),
    "P256_to_montgomery": (249, 249),
    "P256_double_j": (2094, 2396),
    "P256_jacobian_to_affine": (48784, 50224),
    "P256_mul_mod_n": (1903, 1903),
}
CALL_TWICE = """
    .rept 2
    set r0, 0x20001000
    set r1, 0x20002000
    set r2, 0x20003000
    bl {}
    .endr
"""


@pytest.fixture(scope="module")
def image(assemble):
    keccak = crate_source("xkcp-sys") / "XKCP/lib/low/KeccakP-1600/ARM"
    p256 = crate_source("p256-cortex-m4-sys") / "P256-Cortex-M4"
    calls = "".join(map(CALL_TWICE.format, EMULATED_CYCLES))
    return assemble(
        f"""
        function main
        set r0, 0x20001000
    1:  str r0, [r0]
        adds r0, #4
        tst r0, #0x4000
        beq 1b
        {calls}
        poke FLASH_ACR, 0x705
        {calls}
        b halt
        """,
        keccak / "KeccakP-1600-inplace-32bi-armv7m-le-gcc.s",
        p256 / "p256-cortex-m4-asm-gcc.S",
    )


@pytest.mark.parametrize("stepwise", [False, True])
def test_counts_have_not_moved(image, run, stepwise):
    watched = tuple(EMULATED_CYCLES)
    with run(image, watched_functions=watched, timing={"stepwise": stepwise}) as finished:
        cycles = {
            name: tuple(span.cycles for span in finished.spans if span.name == name)[1::2]
            for name in watched
        }
    assert cycles == EMULATED_CYCLES
