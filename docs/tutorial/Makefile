CFLAGS = -mcpu=cortex-m4 -mthumb -O2 -g -Wall -Wextra -Werror
LDFLAGS = -nostartfiles --specs=nano.specs --specs=nosys.specs -Wl,--gc-sections

thermostat.elf: thermostat.c thermostat.ld
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) -T thermostat.ld thermostat.c -o $@
