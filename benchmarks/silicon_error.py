"""The cycle model's error against the published counts in timing/reference.

With a folder of images as its argument, it first takes their rows afresh and stores them.
"""

import contextlib
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from support.results import record, table

from pqrig.crosscheck.published import published_rows, store
from pqrig.crosscheck.recompute import recompute
from pqrig.engines import open_engine

KINDS = (
    *("integer assembly", "tables in flash", "compiled C", "floating point", "RTOS"),
    *("short loops", "peripheral access", "accelerator off", "code in SRAM"),
    *("other compiler", "waits for a peripheral", "code and data in one RAM"),
    "build not reproduced",
)


def errors_of(rows):
    sizes = [abs(row.error_percent) for row in rows]
    return f"{fmean(sizes):.2f}%", f"{max(sizes):.2f}%"


def by_kind(rows):
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: KINDS.index(row["kind"])):
        groups[row["kind"]].append(row)
    return groups


def summary(rows):
    return table(
        ("kind of code", "rows", "with wait states", "authors", "mean error", "worst error"),
        (
            (
                *(kind, len(group), sum(row["wait_states"] != "0" for row in group)),
                *(len({row["repository"] for row in group}), *errors_of(group)),
            )
            for kind, group in by_kind(rows).items()
        ),
    )


def each_row(rows):
    return table(
        ("code", "operation", "wait states", "set", "kind", "measured", "emulated", "error"),
        (
            (
                *(f"{row['name']} {row['implementation']}", row["operation"]),
                *(row["wait_states"], row["set"], row["kind"]),
                *(f"{float(row[key]):,.10g}" for key in ("cycles", "emulated_cycles")),
                f"{row.error_percent:+.2f}%",
            )
            for row in rows
        ),
    )


def emulated(suite=None):
    return [row for row in published_rows(suite) if row["emulated_cycles"]]


def headline(kind):
    return "{} mean, {} worst".format(*errors_of(by_kind(emulated())[kind]))


def record_figures():
    record(
        integer_assembly=headline("integer assembly"),
        tables_in_flash=headline("tables in flash"),
        compiled_c=headline("compiled C"),
        floating_point=headline("floating point"),
        rtos=headline("RTOS"),
        other_compiler=headline("other compiler"),
        developed=summary([row for row in emulated() if row["set"] != "held-out"]),
        held_out=summary([row for row in emulated() if row["set"] == "held-out"]),
        stale_rows=str(sum(row.is_stale for row in emulated())),
        rows_cortexm_aes=each_row(emulated("cortexm-AES")),
        rows_curve9767=each_row(emulated("curve9767")),
        rows_dilithium_multi_moduli=each_row(emulated("Dilithium-Multi-Moduli")),
        rows_pqm4=each_row(emulated("pqm4")),
        rows_aes_armcortexm=each_row(emulated("aes-armcortexm")),
        rows_chacha_arm_cortex_m=each_row(emulated("chacha-arm-cortex-m")),
        rows_coremark=each_row(emulated("CoreMark")),
        rows_cortex_m_fft=each_row(emulated("Cortex-M-FFT")),
        rows_esc_m4=each_row(emulated("ESC-M4")),
        rows_embench_dsp=each_row(emulated("Embench-DSP")),
        rows_stm32_dsp_flow=each_row(emulated("stm32-dsp-flow")),
        rows_cmsis_dsp_vs_eigen=each_row(emulated("cmsis-dsp-vs-eigen")),
        rows_x25519_cortex_m4=each_row(emulated("X25519-Cortex-M4")),
        rows_ammonite=each_row(emulated("Ammonite")),
        rows_prokaron=each_row(emulated("Prokaron")),
        rows_chibios=each_row(emulated("ChibiOS")),
        rows_present_continuous=each_row(emulated("PresentContinuous")),
        rows_amore=each_row(emulated("AmorE")),
        rows_simnodus=each_row(emulated("SimNodus")),
        rows_its_emu=each_row(emulated("ITS-EMU")),
    )


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        with contextlib.closing(open_engine("renode")) as engine:
            store(list(recompute(published_rows(), Path(folder), engine)))
    record_figures()
