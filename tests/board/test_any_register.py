import pytest


@pytest.mark.parametrize("seed", [0x1234_5678, 0x9E37_79B9, 0xDEAD_BEEF])
def test_no_values_in_the_registers_crash_or_hang_a_model(start, seed):
    assert not start("scribble.scribble", seed).finish().of_kind("fault")
