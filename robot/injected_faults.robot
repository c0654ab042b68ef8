*** Settings ***
Documentation    Each fault keyword does what it says, as the reference firmware shows.

Library          pqrig.keywords.Pqrig

Test Setup       Start A Connected Node


*** Test Cases ***
A Power Cut Silences The Node Until It Is Restored
    [Documentation]    The modem loses power too.
    Cut Power
    Wait For Event    modem_state    mode=off
    Test If Uart Is Idle    1 min
    Restore Power
    Wait For Event    node_boot    cause=power-on
    Wait For Verified Message

A Reset Restarts The Mcu
    [Documentation]    The firmware reads the cause from RCC.
    Reset Machine
    Wait For Event    node_boot    cause=pin
    Wait For Verified Message

A Modem Reset Makes The Node Join Again
    [Documentation]    The MCU runs on.
    Reset Modem
    Wait For At Response    ready
    Wait For At Command    AT+CWJAP
    Wait For Verified Message
    Event Count Should Be    node_boot    0

Messages Wait While The Access Point Is Gone
    [Documentation]    They arrive once it is back.
    Lose Access Point
    Wait For At Response    WIFI DISCONNECT
    Should Not Be Published    timeout=5 s
    Restore Access Point
    Wait For Verified Message    timeout=1 min
    Message Counts Should Be    lost=0

A Partition Outlasts The Keep Alive In Virtual Time
    [Documentation]    The broker drops the node after one and a half times its 10 s.
    Partition Network
    ${start} =    Get Virtual Time
    ${dropped} =    Wait For Event    mqtt_dropped    reason=keep-alive expired    timeout=20 s
    Should Be True    14.9 < ${dropped.time_s} - ${start} <= 15
    Heal Network
    Wait For Verified Message    timeout=1 min

A Broker Restart Ends Every Connection
    [Documentation]    The node connects again.
    Restart Broker    downtime=2 s
    Wait For At Response    CLOSED
    Wait For Mqtt Packet    CONNACK    timeout=30 s

A Lost Acknowledgement Makes A Duplicate
    [Documentation]    The subscriber sees the message once.
    Cut Link At Packet    PUBACK
    Wait For Rejected Message    duplicate    timeout=30 s

A Modem Fault Strikes As Often As It Is Told
    [Documentation]    The message is sent again.
    Inject Modem Fault    send-fail    count=1
    Wait For At Response    SEND FAIL
    Wait For Verified Message    timeout=30 s
    Event Count Should Be    modem_fault    1

A Falling Battery Browns The Node Out
    [Documentation]    It starts again when the voltage is back.
    Inject Fault    battery-voltage    to=2.5 V    over=3 s    for=4 s
    Wait For Event    brown_out
    Wait For Event    node_boot    cause=power-on

A Node Can Join Later
    [Documentation]    Its time is the testbed's.
    ${start} =    Get Virtual Time
    Start Node    late    workload.start=3 s
    ${message} =    Wait For Verified Message    late
    Should Be True    3 < ${message.time_s} - ${start} < 4


*** Keywords ***
Start A Connected Node
    [Documentation]    It uses a MAC, which is quick to emulate, and has sent its first message.
    Start Node
    ...    meter
    ...    workload.start=3 s
    ...    workload.period=2 s
    ...    selection.policy=hmac-sha256
    ...    mqtt.keep_alive=10 s
    Wait For Event    node_delivered
    Forget Events
