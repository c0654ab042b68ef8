*** Settings ***
Documentation    Tests the tutorial's firmware. Build it first, with make.

Library          pqrig.keywords.Pqrig

Test Setup       Start Thermostat


*** Test Cases ***
Answers On The Console
    [Documentation]    The sensor gives 10 mV for each degree.
    Set Sensor    PA1    230 mV
    Wait For Prompt On Uart    >
    Write Line To Uart    read
    Wait For Line On Uart    temperature 23

Publishes The Temperature
    [Documentation]    The modem joins any network, and port 1883 of any host is the test's broker.
    Set Sensor    PA1    180 mV
    Wait For At Command    AT+CWJAP="home"
    ${message} =    Wait For Mqtt Message    home/temperature
    Should Be Equal    ${message.text}    18

Heats Up To The Target
    [Documentation]    An open window, on PA0, switches the heater off.
    Set Sensor    PA1    220 mV
    Wait For Line On Uart    online
    Publish    home/target    25
    Wait For Pin    PD12    high
    ${target} =    Read Integer    target_celsius
    Should Be Equal As Integers    ${target}    25
    Set Pin    PA0    high
    Wait For Pin    PD12    low

Comes Back After The Broker Restarts
    [Documentation]    Ten virtual seconds of downtime take a fraction of that.
    Wait For Line On Uart    online
    Restart Broker    downtime=10 s
    Wait For Line On Uart    offline
    Wait For Line On Uart    online    timeout=20 s

Reads The Sensor Quickly
    [Documentation]    Cycle counts are the same on every run, so a limit can be tight.
    Wait For Function    read_celsius
    Function Cycles Should Be Below    read_celsius    100
    Peak Stack Should Be Below    read_celsius    64


*** Keywords ***
Start Thermostat
    [Documentation]    Switches on a new board with the firmware.
    Start Firmware    ${CURDIR}/thermostat.elf    board.watch_pins=PD12    board.watch_functions=read_celsius
