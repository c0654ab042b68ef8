"""What peripherals cost the core: fresh runs against counts from silicon, and DMA's turns."""

import pytest

from pqrig.crosscheck.published import published_rows

AT_168_MHZ = """
    poke FLASH_ACR, 0x705
    poke 0x40023804, 7 << 24 | 168 << 6 | 8
    poke 0x40023800, 1 << 24 | 0x83
1:  ldr r4, [r3]
    lsls r4, #6
    bpl 1b
    poke 0x40023808, 4 << 13 | 5 << 10 | 2
"""
#: Reports the cycles of so many passes.
TIMED_LOOP = """
    set r7, {passes}
    set r6, CYCCNT
    ldr r5, [r6]
    .balign 16
1:  {body}
    subs r7, #1
    bne 1b
    ldr r0, [r6]
    subs r0, r5
    bl report
"""
GPIOA_AFRL, TIM2_CNT, SPI1_SR = 0x4002_0020, 0x4000_0024, 0x4001_3008
#: ITS-EMU's rows, as what is repeated ten times in a pass, and the register at r2. r3 is in SRAM1.
LOOPS = {
    "ldr-ahb1": ("ldr r4, [r2]", GPIOA_AFRL),
    "ldr-apb1": ("ldr r4, [r2]", TIM2_CNT),
    "ldr-apb2": ("ldr r4, [r2]", SPI1_SR),
    "ldr-apb1-nop": ("ldr r4, [r2]; nop", TIM2_CNT),
    "str-apb1": ("str r4, [r2]", TIM2_CNT),
    "stio-ldsram": ("str r4, [r2]; ldr r1, [r3]", GPIOA_AFRL),
    "stsram-ldio": ("str r1, [r3]; ldr r4, [r2]", GPIOA_AFRL),
    "gpio-rmw": ("ldr r4, [r2]; bic.w r4, r4, #1; str r4, [r2]", GPIOA_AFRL),
}
CLOCKS_ON = (
    "poke 0x40023830, 1; poke 0x40023840, 1; poke 0x40023844, 1 << 12; poke 0x40023834, 1 << 6"
)
#: deadsy/googoomuck states 147 cycles a word at 168 MHz.
RNG_WORD_CYCLES = 147
PASSES = 1000


def program(*parts):
    return "\n".join(["function main", *parts, "b halt"])


@pytest.fixture(scope="module")
def loops_image(assemble):
    loops = [
        f"set r2, {address}; set r3, 0x20001000; movs r4, #0"
        + TIMED_LOOP.format(passes=PASSES, body=f".rept 10; {body}; .endr")
        for body, address in LOOPS.values()
    ]
    return assemble(program(AT_168_MHZ, CLOCKS_ON, *loops))


def loop_errors(image, results_of, **timing):
    silicon = {row["operation"]: int(row["cycles"]) for row in published_rows("ITS-EMU")}
    passes = [round(cycles / PASSES) for cycles in results_of(image, timing=timing)]
    return {name: cycles - silicon[name] for name, cycles in zip(LOOPS, passes, strict=True)}


@pytest.mark.parametrize("stepwise", [False, True])
def test_loops_on_registers_take_what_silicon_does(loops_image, results_of, stepwise):
    assert loop_errors(loops_image, results_of, stepwise=stepwise) == dict.fromkeys(LOOPS, 0)


@pytest.mark.parametrize(
    "rule",
    ["bus_arbitration", "bus_rejoining", "load_behind_store", "apb_wait_states", "apb_clock_edge"],
)
def test_without_a_rule_they_do_not(loops_image, results_of, rule):
    assert any(loop_errors(loops_image, results_of, **{rule: False}).values())


def test_the_rng_keeps_its_pace_however_soon_it_is_read(assemble, results_of):
    take_word = "2: ldr r4, [r2, #4]; lsls r4, #31; bpl 2b; .rept {}; nop; .endr; ldr r4, [r2, #8]"
    loops = [
        "set r2, 0x50060800" + TIMED_LOOP.format(passes=PASSES, body=take_word.format(delay))
        for delay in (0, 50)
    ]
    image = assemble(program(AT_168_MHZ, CLOCKS_ON, "poke 0x50060800, 4", *loops))
    assert [round(cycles / PASSES) for cycles in results_of(image)] == [RNG_WORD_CYCLES] * 2


REQUEST_CYCLES = 97
#: TIM1's updates have DMA2's stream 5 write to SRAM1.
STREAM = f"""
    poke 0x40023830, 1 << 22 | 1 << 20
    poke 0x40023844, 1
    poke 0x4002648C, 1
    poke 0x40026490, 0x40010024
    poke 0x40026494, 0x20003000
    poke 0x40026488, 6 << 25 | 2 << 11 | 1 << 8 | 1
    poke 0x4001002C, {REQUEST_CYCLES - 1}
    poke 0x4001000C, 1 << 8
    poke 0x40010000, 1
"""


def test_a_stream_holds_up_only_accesses_to_its_own_ram(assemble, results_of):
    loops = [
        f"set r2, {address}"
        + TIMED_LOOP.format(passes=PASSES, body=".rept 30; ldr r4, [r2]; .endr")
        for address in (0x2000_1000, 0x2001_C000, 0x1000_0000)
    ]
    image = assemble(program(STREAM, *loops))
    shared, alone = results_of(image), results_of(image, timing={"dma_contention": False})
    # Loads fill 31 of a pass's 34 cycles.
    clashes = shared[0] / REQUEST_CYCLES * 31 / 34
    assert shared[0] - alone[0] == pytest.approx(clashes, rel=0.1)
    assert shared[1:] == alone[1:]
    assert results_of(image, timing={"stepwise": True}) == shared
    assert results_of(image, step_ns=77_777) == shared
