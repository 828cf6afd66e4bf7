/* A chip with no more than the promised 40 kB of flash and 2 kB of RAM, the stack included. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 40000
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 2000
}
ENTRY(start)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } > FLASH
  .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  .bss : { *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
