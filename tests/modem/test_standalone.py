import os
import re
import signal
import termios
import threading

import paho.mqtt.client as paho
import pytest
import serial

from pqrig.cli.main import main

from .at_host import ERROR, OK

READY = b"\r\nready\r\n"


def ask(line, command, until=OK):
    line.write(command.encode() + b"\r\n")
    reply = line.read_until(until)
    assert reply.endswith(until), reply
    return reply


def join(line):
    for command in ("ATE0", "AT+CWMODE=1", 'AT+CWJAP="a","b"'):
        ask(line, command)


def test_only_routed_hosts_are_reached_and_the_rest_is_explained(serve, echo_address):
    process, path = serve("--pty", "--trace", "--route", f"echo:7={echo_address}")
    with serial.Serial(path, timeout=20) as line:
        join(line)
        host, port = echo_address.split(":")
        ask(line, f'AT+CIPSTART="TCP","{host}",{port}', ERROR + b"CLOSED\r\n")
        ask(line, "AT+BLEINIT=2", ERROR)
        ask(line, 'AT+CIPSTART="TCP","echo",7')
    with serial.Serial(path, timeout=20) as line:  # The link outlives the program.
        ask(line, "AT+CIPSEND=4", b">")
        ask(line, "\0\3", b"+IPD,4:\0\3\r\n\r\n")
        process.send_signal(signal.SIGUSR1)
        assert line.read_until(READY) == READY
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 0
    messages = process.stderr.read().decode()
    assert f"refused {echo_address}; to allow it, add --route" in messages
    assert "not modelled (Bluetooth): AT+BLEINIT=2" in messages
    assert "-> AT+CIPSEND=4" in messages


def test_other_programs_can_join_the_private_broker(serve):
    process, path = serve("--pty", "--live")
    while not (found := re.search(rb"broker is at 127.0.0.1:(\d+)", process.stderr.readline())):
        assert process.poll() is None
    received = threading.Event()
    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_message = lambda *arguments: arguments[2].payload == b"up" and received.set()
    client.connect("127.0.0.1", int(found[1]))
    client.subscribe("from")
    client.loop_start()
    with serial.Serial(path, timeout=20) as line:
        join(line)
        ask(line, 'AT+MQTTUSERCFG=0,1,"id","","",0,0,""')
        ask(line, 'AT+MQTTCONN=0,"anywhere",1883,0')
        ask(line, 'AT+MQTTSUB=0,"to",0')
        ask(line, 'AT+MQTTPUB=0,"from","up",1,0')
        assert received.wait(20)
        client.publish("to", "down")
        assert line.readline() == b'+MQTTSUBRECV:0,"to",4,down\r\n'
    client.disconnect()
    client.loop_stop()


def test_an_adapter_follows_a_change_of_rate_and_may_be_unplugged(serve):
    mcu, adapter = os.openpty()
    process, path = serve("--serial", os.ttyname(adapter), "--fault", "fragment")

    def read_until(ending):
        data = b""
        while not data.endswith(ending):
            data += os.read(mcu, 1)
        return data

    assert (path, read_until(READY)) == (os.ttyname(adapter), READY)
    assert termios.tcgetattr(adapter)[4] == termios.B115200
    os.write(mcu, b"AT+UART_CUR=921600,8,1,0,0\r\n")
    read_until(OK)
    while termios.tcgetattr(adapter)[4] != termios.B921600:
        assert process.poll() is None
    os.write(mcu, b"AT\r\n")
    assert read_until(OK) == b"AT\r\n" + OK
    os.close(mcu)
    os.close(adapter)
    assert process.wait(20) == 3
    assert b"the adapter is gone" in process.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--serial", "/nonexistent/tty"], "/nonexistent/tty: cannot open it"),
        (["--serial", __file__], "cannot open it as a serial port"),
        (["--pty", "--route", "a:1"], "is not a route"),
        (["--pty", "--route", "a:1=elsewhere"], "write HOST:PORT, or broker"),
        (["--pty", "--profile", "v9"], "use one of v2.2, v3.4, v4.1"),
        (["--pty", "--fault", "melt"], "use one of fragment,"),
        (["--pty", "--fault", "hang,after=1s"], "the options are at, for"),
        (["--pty", "--fault", "hang,at=soon"], "is not a duration"),
        (["--pty", "--fault", "send-fail,count=x"], "take numbers"),
        (["--pty", "--fault", "send-fail,probability=nan"], "from 0 to 1"),
    ],
)
def test_bad_arguments_are_refused(arguments, message, capsys):
    assert main(["modem", *arguments]) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert output.out == ""
