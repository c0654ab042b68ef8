SECTIONS
{
    .text 0x08000000 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(16); }
    .ram_code 0x20008000 : AT(ADDR(.text) + SIZEOF(.text)) { *(.ram_code) }
    ram_code_in_flash = LOADADDR(.ram_code);
    ram_code_start = ADDR(.ram_code);
    ram_code_bytes = SIZEOF(.ram_code);
}
