*** Settings ***
Documentation    The reference firmware signs, Mosquitto delivers, and the host verifies.

Library          pqrig.keywords.Pqrig


*** Test Cases ***
Every Demo Message Is Verified
    [Documentation]    The demo expects that, and that all three levels are used.
    Start Scenario    demo    duration=30 s
    ${result} =    Run To End
    Should Be True    ${result.messages.verified} == ${result.messages.published} > 15

A Message With One Flipped Bit Is Rejected
    [Documentation]    In the reading, its number, the timestamp and the signature. The next is sound.
    Start Node    meter    workload.start=3 s    workload.period=1 s
    FOR    ${bit}    IN    200    55    470    -1
        Flip Bit In Next Message    bit=${bit}
        Wait For Rejected Message    bad-signature
    END
    Wait For Verified Message    meter
    Message Counts Should Be    rejected=4    verified=1    lost=0

A Replayed Message Is Refused
    [Documentation]    The copy is authentic, so it counts as a duplicate and not as a forgery.
    Start Node    meter    workload.start=3 s    workload.count=1
    ${message} =    Wait For Mqtt Message    device/meter/telemetry/#
    Publish    ${message.topic}    ${message.payload}
    Wait For Rejected Message    duplicate
    Message Counts Should Be    verified=1    duplicates=1    rejected=0

A Message Signed By Another Device Is Rejected
    [Documentation]    The topic names the key.
    Start Node    meter    workload.count=0
    Publish Signed    device/meter/critical/reading    open    signer=intruder
    Wait For Rejected Message    bad-signature
    Publish Signed    device/meter/critical/reading    open
    Wait For Verified Message    algorithm=ml-dsa-87

A Node Verifies Another In Under A Second
    [Documentation]    Most of that is the two UARTs.
    Start Node    meter    workload.count=1
    Start Node    valve    listens_to=meter
    Wait For Event    arrival    node=valve    publisher=meter
    Latency Should Be Below    1 s
    Run Keyword And Expect Error    A message took *    Latency Should Be Below    400 ms    stage=uart
