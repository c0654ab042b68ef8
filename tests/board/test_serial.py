import pytest

from pqrig.chips import load_chip
from pqrig.uart import UartBurst, byte_time_ns

BYTE_NS = byte_time_ns(115_200)
FRAMING_ERROR, OVERRUN = 1 << 1, 1 << 3
RTS, CTS = 1 << 8, 1 << 9
TEXT = b"The quick brown fox jumps"


def sent_to(board, data, byte_ns=BYTE_NS, start_ns=500_000):
    board.machine.send_uart("usart3", UartBurst(start_ns, byte_ns, data))
    return board


def test_a_signature_takes_210_ms_at_115200_baud(start):
    board = start("serial.signature").finish()
    assert board.spans_s() == [pytest.approx(0.210, abs=0.001)]
    assert board.output("usart3") == bytes(index % 256 for index in range(2420))


def test_every_port_takes_its_rate_from_its_own_bus(start):
    board = start("serial.every_port", uarts=load_chip().serial_ports)
    bauds = dict.fromkeys(load_chip().serial_ports, 50_000) | {"usart1": 100_000, "usart6": 100_000}
    for index, (port, baud) in enumerate(bauds.items()):
        board.machine.send_uart(port, UartBurst((index + 5) * 10**6, byte_time_ns(baud), b"a"))
    board.finish()
    for port, baud in bauds.items():
        assert board.output(port)[:1] == b"b"
        assert board.bursts[port][0].byte_ns == byte_time_ns(baud)
    assert "none of PA9, PB6 is set to alternate function 7" in board.warnings


def test_the_idle_frame_ends_with_transmission_complete(start):
    board = start("serial.clear_then_wait").finish()
    assert board["cleared"] == 0
    assert board.output("usart3") == b"a"


def test_a_late_reader_loses_bytes(start):
    board = sent_to(start("serial.late_reader"), TEXT).finish()
    assert board["flags"] == OVERRUN
    first, rest = board.output("usart3")[:1], board.output("usart3")[1:]
    assert first == b"T"
    assert 0 < len(rest) < 10
    assert TEXT.endswith(rest)


def test_rts_holds_the_sender_back(start):
    board = sent_to(start("serial.late_reader", argument=RTS), TEXT).run_for(10**7)
    assert board.output("usart3")[:1] == b"T"
    assert board.finish()["flags"] == 0


def test_typed_input_waits_to_be_read(start):
    board = start("serial.late_reader")
    board.machine.type_console("usart3", TEXT)
    assert board.finish()["flags"] == 0
    assert board.output("usart3") == TEXT


def test_cts_holds_the_transmitter_back(start):
    board = sent_to(start("serial.echo", argument=CTS), b"x")
    board.machine.set_clear_to_send("usart3", False)
    assert board.run_for(10**7).output("usart3") == b""
    board.machine.set_clear_to_send("usart3", True)
    assert board.finish().output("usart3") == b"x"


@pytest.mark.parametrize(("baud", "is_intact"), [(113_000, True), (57_600, False), (9600, False)])
def test_another_baud_rate_gives_garbage(start, baud, is_intact):
    board = sent_to(start("serial.echo"), TEXT, byte_time_ns(baud)).finish()
    assert board.output("usart3")
    assert (board.output("usart3") == TEXT) is is_intact
    assert board["flags"] == (0 if is_intact else FRAMING_ERROR)


def test_circular_dma_with_half_transfer_and_idle(start):
    board = sent_to(start("serial.circular_dma"), TEXT)
    sent_to(board, b" over the lazy dog", start_ns=5 * 10**6).finish()
    assert board.output("usart3") == TEXT + b" over the lazy dog"
    assert (board["halves"], board["wholes"]) == (3, 2)


def test_double_buffered_dma_holds_bytes_in_its_fifo(start):
    board = sent_to(start("serial.double_buffer"), b"0123456789abcdefGHIJKL").finish()
    assert board.machine.read_memory(board.image.symbol("copy").address, 16) == b"GHIJ456789abcdef"
    assert board["buffer"] == 0


def test_a_start_bit_can_end_stop_mode(start):
    board = sent_to(start("serial.wake_on_receive"), b"\xff", start_ns=10**9).finish()
    assert board.times_ns("end") == [pytest.approx(10**9, abs=100_000)]


def test_dma_cannot_reach_ccm(start):
    board = start("serial.dma_from_ccm").finish()
    assert board["transfer_error"] == 1
    assert "DMA cannot reach CCM" in board.warnings


def test_dma_copies_memory(start):
    board = start("serial.dma_copy").finish()
    assert board.machine.read_memory(board.image.symbol("copy").address, 11) == b"from flash\0"
