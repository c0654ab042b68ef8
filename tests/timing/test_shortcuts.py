"""The model's fast paths against slow, plain ones, and its decoder against binutils."""

import ctypes
import random
import re
from pathlib import Path

import pytest

from pqrig.common.processes import run_tool
from pqrig.common.resources import resource
from pqrig.toolchain import programs


def test_counts_depend_neither_on_the_memo_nor_on_the_steps(tasks_image, run):
    def observe(**options):
        with run(tasks_image, 30_000_000, watched_functions=("next_task",), **options) as finished:
            return finished.step.cycles, finished.step.instructions, finished.spans

    reference = observe(timing={"stepwise": True})
    assert len(reference[2]) > 1000
    assert observe() == reference
    assert observe(step_ns=77_777) == reference


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    library = tmp_path_factory.mktemp("timing") / "driver.so"
    timing = resource("timing")
    parts = [timing / f"{name}.c" for name in ("accelerator", "config", "decode", "decode_fpu")]
    parts.append(Path(__file__).parent / "driver.c")
    flags = ["-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror", "-I", timing]
    run_tool([programs.host_cc(), *flags, *parts, "-o", library])
    return ctypes.CDLL(str(library))


class PlainCache:
    def __init__(self):
        self.lines, self.current = {}, None

    def fetch(self, first, count, on_time):
        cached = 0
        for index, line in enumerate(range(first, first + count)):
            is_cached = self.lines.pop(line, False)
            cached |= is_cached << index
            if is_cached or not (on_time >> index & 1 or line == self.current):
                self.lines[line] = True
            if len(self.lines) > 64:
                del self.lines[next(iter(self.lines))]
            self.current = line
        return cached | (first + count in self.lines) << count


@pytest.mark.parametrize("seed", range(5))
def test_the_instruction_cache_is_64_lines_least_recently_used(driver, seed):
    generator = random.Random(seed)
    runs = [(generator.randrange(300), generator.choice([1, 1, 2, 5, 20, 63])) for _ in range(60)]
    driver.reset()
    driver.fetch.restype = ctypes.c_uint64
    plain = PlainCache()
    for _ in range(300):
        loop = generator.sample(range(len(runs)), generator.randint(1, 6))
        on_time = generator.choice([0, generator.getrandbits(63) & generator.getrandbits(63)])
        for index in generator.choices(loop, k=generator.randint(1, 40)):
            first, count = runs[index]
            entered = count - (generator.random() < 0.2)
            cached = driver.fetch(index, first, count, entered, ctypes.c_uint64(on_time))
            assert cached % (2 << entered) == plain.fetch(first, entered, on_time)


def expected_summary(mnemonic, operands):
    """Loads, stores and whether it may branch, from the disassembly."""
    transfers = 0
    if re.match("v?(ldm|stm|push|pop)", mnemonic):
        for first, last in re.findall(r"([a-z]+\d*)(?:-[sd](\d+))?", operands.partition("{")[2]):
            count = int(last) - int(first[1:]) + 1 if last else 1
            transfers += count * (2 if first[0] == "d" else 1)
    elif re.match("v?(ldr|str)|tb[bh]", mnemonic):
        transfers = 2 if re.match("(ldr|str)d", mnemonic) or operands[0] == "d" else 1
    stores = re.match("v?(st|push)", mnemonic)
    conditions = "(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
    branches = re.fullmatch(rf"(bl?x?{conditions}|cbn?z|tb[bh]|isb)(\.[nw])?", mnemonic)
    loads_pc = re.match("pc,|.*pc}", operands) and not stores
    return [0 if stores else transfers, transfers if stores else 0, bool(branches or loads_pc)]


def test_the_decoder_agrees_with_objdump(driver, tasks_image):
    objdump = programs.arm_gcc().with_name("arm-none-eabi-objdump")
    listing = run_tool([objdump, "-d", tasks_image.path])
    line = r"^ *\w+:\t(\w{4}) (\w{4})? *\t([a-z][\w.]*)\t?([^@;\n]*)"
    instructions = set(re.findall(line, listing, re.MULTILINE))
    assert len(instructions) > 3000
    summary = (ctypes.c_int * 3)()
    for first, second, mnemonic, operands in instructions:
        driver.summarise(int(first, 16), int(second or "0", 16), summary)
        assert list(summary) == expected_summary(mnemonic, operands), (mnemonic, operands)
