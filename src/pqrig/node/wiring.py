"""How the reference firmware expects its board to be wired. firmware/board/board.h has the pins."""

CONSOLE_UART = "usart2"
MODEM_UART = "usart3"
#: The modem's pin that each of the MCU's outputs drives. Each has a pull-up on the modem's side.
MODEM_PINS = {"PB0": "enable", "PB1": "wake"}

SENSOR_PIN = "PA1"
BATTERY_PIN = "PC1"
#: The voltage on `BATTERY_PIN` over the battery's.
BATTERY_DIVIDER_RATIO = 0.5
