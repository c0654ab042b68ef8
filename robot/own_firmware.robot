*** Settings ***
Documentation    The keywords for anyone's firmware, on the tutorial's thermostat.

Library          OperatingSystem
Library          Process
Library          pqrig.keywords.Pqrig

Suite Setup      Build The Thermostat
Test Setup       Start Firmware    ${BUILD}/thermostat.elf    board.watch_functions=read_celsius


*** Variables ***
${BUILD}    ${OUTPUT_DIR}/thermostat


*** Test Cases ***
Console Waits Follow Each Other
    [Documentation]    A line or a prompt satisfies one wait.
    ${first} =    Wait For Next Line On Uart
    Should Be Equal    ${first.line}    thermostat ready
    Wait For Prompt On Uart    >
    Should Not Be On Uart    ready|>    timeout=0.5 s    treatAsRegex=true
    Write Line To Uart    peek e0042000
    ${found} =    Wait For Line On Uart    value (\\d+)    treatAsRegex=true
    Should Be True    ${found.groups}[0] & 0xFFF == 0x413
    Wait For Prompt On Uart    >
    Run Keyword And Expect Error    The console printed at *    Test If Uart Is Idle    5 s

A Timeout Takes Exactly Its Virtual Time
    [Documentation]    It says where the CPU was.
    Run Keyword And Expect Error    No console line*The CPU is asleep*
    ...    Wait For Line On Uart    never    timeout=250 ms
    ${now} =    Get Virtual Time
    Should Be Equal As Numbers    ${now}    0.25

A File Feeds A Sensor
    [Documentation]    Its times count from the keyword.
    Create File    ${BUILD}/room.csv    time,value\n0,120 mV\n2,270 mV\n
    Wait For Line On Uart    online
    Feed Sensor    PA1    ${BUILD}/room.csv
    Wait For Mqtt Message    home/temperature    12
    Wait For Mqtt Message    home/temperature    27

Memory Is Read And Written By Symbol
    [Documentation]    The heater follows the new target.
    Wait For Mqtt Message
    Level Should Be    PD12    high
    Write Integer    target_celsius    -5
    ${address} =    Get Symbol Address    target_celsius
    ${bytes} =    Read Memory    ${address}
    Should Be Equal    ${bytes.hex()}    fbffffff
    Wait For Mqtt Message
    Level Should Be    PD12    low

Cycles Are Held Against A Baseline
    [Documentation]    A change either way fails.
    ${call} =    Wait For Function    read_celsius
    Function Cycles Should Be Near    read_celsius    ${call.cycles}    percent=0
    Function Latency Should Be Below    read_celsius    10 us
    Run Keyword And Expect Error    read_celsius took *
    ...    Function Cycles Should Be Near    read_celsius    ${call.cycles * 2}

A Command Is Obeyed In Time
    [Documentation]    It is retained, so a later subscriber gets it too.
    Wait For Line On Uart    online
    Publish    home/target    25    retain=true
    ${asked} =    Get Virtual Time
    ${obeyed} =    Wait For Line On Uart    target 25
    Time Between Should Be Below    ${asked}    ${obeyed}    200 ms
    Run Keyword And Expect Error    * ms passed, *    Time Between Should Be Below    ${asked}    ${obeyed}    10 ms
    Subscribe    home/#
    ${kept} =    Wait For Delivered Message    home/target    25
    Should Be True    ${kept.retain}

A Crash Can Be Awaited And Reset
    [Documentation]    Nothing is mapped at that address.
    Write Line To Uart    peek 30000000
    ${crash} =    Wait For Crash
    Should Contain    ${crash.cause}    0x30000000
    Run For    1 min
    Forget Events
    Reset Machine
    Wait For Line On Uart    thermostat ready

Two Boards With One Client Id Throw Each Other Off
    [Documentation]    Mosquitto does that, as it would on a desk.
    Wait For Line On Uart    online
    Start Firmware    ${BUILD}/thermostat.elf    twin
    Wait For Line On Uart    online    node=twin
    Wait For At Response    +MQTTDISCONNECTED    node=node


*** Keywords ***
Build The Thermostat
    [Documentation]    Builds a copy, so that runs at the same time share no file.
    Remove Directory    ${BUILD}    recursive=True
    Copy Files    ${CURDIR}/../docs/tutorial/thermostat.[cl]*    ${CURDIR}/../docs/tutorial/Makefile    ${BUILD}
    ${make} =    Run Process    make    cwd=${BUILD}
    Should Be Equal As Integers    ${make.rc}    0    ${make.stderr}

Level Should Be
    [Documentation]    Checks a pin.
    [Arguments]    ${pin}    ${expected}
    ${level} =    Get Pin    ${pin}
    Should Be Equal    ${level}    ${expected}
