"""Rules of RM0090 that only a few drivers meet."""

import pytest

from pqrig.uart import UartBurst

FIFO_ERROR, TRANSFER_ERROR = 1, 1 << 3


@pytest.mark.parametrize(
    ("address", "bits"),
    [
        pytest.param(0x4002_3810, 0x2260_11FF, id="RCC_AHB1RSTR"),
        pytest.param(0x4000_4C14, 0x08CF, id="UART4_CR3"),
        pytest.param(0x4000_040C, 0x5F5F, id="TIM3_DIER"),
        pytest.param(0x4000_1008, 0, id="TIM6_SMCR"),
        pytest.param(0x4001_4420, 0xB, id="TIM10_CCER"),
        pytest.param(0xE000_ED98, 7, id="MPU_RNR"),
    ],
)
def test_bits_that_a_peripheral_lacks_stay_clear(start, address, bits):
    assert start("registers.writable", address).finish()["bits"] == bits


def test_unused_option_bits_are_ones(start):
    assert start("registers.option_bytes").finish().values("options") == [0xAAFF, 0xFFFF]


@pytest.mark.parametrize(("threshold", "fits"), [(1, True), (2, False)])
def test_a_fifo_threshold_must_be_a_whole_number_of_bursts(start, threshold, fits):
    board = start("registers.dma_burst", threshold).finish()
    assert (board["enabled"], board["flags"]) == ((1, 0) if fits else (0, FIFO_ERROR))
    assert board["fifo"] == 0xA4 | threshold
    assert board["interrupt"] == ("FIFO error" in board.warnings) == (not fits)


def test_only_the_idle_one_of_two_buffers_may_move(start):
    board = start("registers.dma_double_buffer").finish()
    assert (board.values("enabled"), board.values("flags")) == ([1, 0], [0, TRANSFER_ERROR])


def test_the_reset_of_the_adcs_reaches_what_they_share(start):
    assert start("registers.adc_reset").finish().values("common") == [1 << 23, 0]


def test_a_discontinuous_sequence_flags_each_conversion(start):
    assert start("registers.adc_discontinuous").finish()["converted"] == 1


def test_a_mode_fault_stays_until_it_has_been_read(start):
    board = start("registers.spi_mode_fault").finish()
    assert (board.values("fault"), board.values("on")) == ([1, 0, 0], [0, 0, 1])


def test_sending_also_clears_a_parity_error(start):
    board = start("registers.parity_error").wait_for("listening")
    board.machine.send_uart("usart3", UartBurst(board.now_ns, 100_000, b"\x01"))
    assert board.finish().values("parity_error") == [1, 0]


def test_a_timer_with_one_channel_clocks_another_from_its_output(start):
    assert start("registers.chained_timers").finish()["pulses"] == 10


def test_can_acknowledges_its_modes(start):
    assert start("registers.can_start_up").finish().values("acknowledged") == [2, 1, 0]
