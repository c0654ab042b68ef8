import pytest


def test_a_second_of_systick_at_168_mhz_is_a_virtual_second(start):
    board = start("clocks.one_second").finish()
    assert board.spans_s() == [pytest.approx(1, abs=1e-4)]
    state = board.of_kind("mcu_state")[-1]
    assert (state.clock_hz, state.apb1_hz, state.apb2_hz) == (168e6, 42e6, 84e6)
    assert state.peripherals == ("GPIOA", "CCMDATARAM", "USART2")
    assert not board.warnings


def test_the_clock_can_change_at_run_time(start):
    assert start("clocks.change_of_clock").finish().spans_s() == pytest.approx([0.1, 0.4], abs=1e-3)


def test_delays_that_poll_a_counter_through_its_wrap(start):
    assert start("clocks.busy_delays").finish().spans_s() == pytest.approx([0.1, 0.1], abs=1e-4)


def test_another_crystal_changes_every_clock(start):
    board = start("clocks.one_second", crystal_hz=12_000_000).finish()
    assert board.spans_s() == [pytest.approx(8 / 12, abs=1e-4)]
    assert "HCLK is 252 MHz" in board.warnings


def test_too_few_wait_states_are_reported(start):
    assert "168 MHz needs 5" in start("clocks.too_few_wait_states").finish().warnings


def test_a_peripheral_needs_its_clock(start):
    board = start("clocks.clock_gate").finish()
    assert (board["gated"], board["running"], board["after_reset"]) == (0, 7, 0)
    assert "set TIM2EN in RCC_APB1ENR" in board.warnings


def test_random_numbers_and_the_unique_id_follow_the_name_and_the_seed(start, renode):
    def secrets(name, seed):
        board = start("clocks.random_words", name=name, seed=seed).finish()
        renode.remove_machine(name)
        assert (board["flash_kb"], board["device"]) == (1024, 0x1007_6413)
        return board.values("word") + board.values("id")

    first = secrets("node12", 1)
    assert first == secrets("node12", 1)
    assert len({*first, *secrets("node21", 1), *secrets("node12", 2)}) == 3 * len(first)
    assert any(word >> 31 for word in first[:32])


def test_the_generator_can_be_made_to_fail(start):
    board = start("clocks.random_words").wait_for("word")
    board.machine.inject_rng_error()
    assert board.finish()["seed_error"] == 0x44


def test_only_a_lasting_excess_on_a_bus_is_reported(start):
    assert not start("clocks.dividers_last", 4 << 13 | 5 << 10).finish().warnings
    assert "PCLK1 is 168 MHz" in start("clocks.dividers_last").finish().warnings


def test_the_lower_voltage_scale_has_a_lower_limit(start):
    assert "limit of 144 MHz; set VOS" in start("clocks.low_voltage_scale").finish().warnings


def test_the_audio_pll_holds_the_input_that_it_shares(start):
    assert start("clocks.shared_pll_input").finish()["config"] == 7 << 24 | 336 << 6 | 16
