MEMORY {
    flash : ORIGIN = 0x08000000, LENGTH = 16K - 8
    ram : ORIGIN = 0x20000000, LENGTH = 128K
}
ENTRY(reset_handler)
chosen_case = 0x08003FF8;
argument = 0x08003FFC;
stack_top = ORIGIN(ram) + LENGTH(ram);
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) . = ALIGN(4); } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : { data_start = .; *(.data* .ramfunc) . = ALIGN(4); data_end = .; } > ram AT > flash
    .bss (NOLOAD) : { *(.bss*) . = ALIGN(4); bss_end = .; } > ram
    data_load = LOADADDR(.data);
}
